//! Reads MTL materials, and finds the nearest that the kernel has.

use std::path::{Path, PathBuf};

use anyhow::Result;
use kernels::trace::{AnyMaterial, Glass, Metal, Surface};
use warpscope::prelude::*;

use super::Stock;
use super::text::{self, Statement, statements};

/// What a file says of one material.
#[derive(Default)]
pub struct Definition {
    diffuse: Option<Vec3>,
    specular: Vec3,
    ambient: Vec3,
    emission: Vec3,
    filter: Option<Vec3>,
    illumination: f32,
    shininess: Option<f32>,
    roughness: Option<f32>,
    metallic: f32,
    index: Option<f32>,
    see_through: bool,
    pub texture: Option<PathBuf>,
}

/// The materials in the file at `path`, with their names.
pub fn parse(text: &str, path: &Path) -> Result<Vec<(String, Definition)>> {
    let mut materials: Vec<(String, Definition)> = Vec::new();
    for statement in statements(text) {
        match (statement.keyword.as_str(), materials.last_mut()) {
            ("newmtl", _) => materials.push((statement.name(), Definition::default())),
            ("kd" | "ke" | "ka", None) => {
                return Err(statement.error("a colour comes before any `newmtl`"));
            }
            (_, Some((_, definition))) => definition.read(&statement, path)?,
            (_, None) => {}
        }
    }
    Ok(materials)
}

impl Definition {
    fn read(&mut self, statement: &Statement, path: &Path) -> Result<()> {
        match statement.keyword.as_str() {
            "kd" => self.diffuse = Some(colour(statement)?),
            "ks" => self.specular = colour(statement)?,
            "ka" => self.ambient = colour(statement)?,
            "ke" => self.emission = colour(statement)?,
            "tf" => self.filter = Some(colour(statement)?),
            "illum" => self.illumination = number(statement)?,
            "ns" => self.shininess = Some(number(statement)?),
            "pr" => self.roughness = Some(number(statement)?),
            "pm" => self.metallic = number(statement)?,
            // Exporters write 0 for none.
            "ni" => self.index = Some(number(statement)?).filter(|&index| index > 0.0),
            "d" => self.see_through = number(statement)? < 1.0,
            "map_kd" => self.texture = Some(text::beside(path, &texture_name(statement)?)),
            _ => {}
        }
        Ok(())
    }

    pub fn surface(&self) -> Surface {
        let clay = Stock::Clay.surface();
        let bare = if self.texture.is_some() { Vec3::ONE } else { clay.albedo };
        let diffuse = self.diffuse.unwrap_or(bare);
        let bends = self.see_through && self.index.is_some_and(|index| index > 1.0);
        let (material, albedo) = if bends || [6.0, 7.0].contains(&self.illumination) {
            let glass = Glass { index: self.index.unwrap_or(1.5) };
            (AnyMaterial::Glass(glass), self.filter.unwrap_or(Vec3::ONE))
        } else if self.metallic >= 0.5 {
            (self.metal(), diffuse)
        } else if [3.0, 5.0, 8.0].contains(&self.illumination) {
            let shines = self.specular.max_element() > diffuse.max_element();
            (self.metal(), if shines { self.specular } else { diffuse })
        } else {
            (clay.material, diffuse)
        };
        // Files older than `Ke` mark a lamp by an ambient colour that no surface could reflect.
        let old_lamp = self.emission == Vec3::ZERO && self.ambient.max_element() > 1.0;
        let emission = if old_lamp { self.ambient } else { self.emission };
        Surface { material, albedo, emission, ..clay }
    }

    fn metal(&self) -> AnyMaterial {
        let roughness = match (self.roughness, self.shininess) {
            (Some(roughness), _) => roughness * roughness,
            (None, Some(exponent @ ..1000.0)) => (2.0 / (exponent + 2.0)).sqrt(),
            (None, _) => 0.0,
        };
        // A narrower lobe is lost in rounding.
        let roughness = if roughness < 1e-3 { 0.0 } else { roughness.min(1.0) };
        AnyMaterial::Metal(Metal { roughness })
    }
}

fn colour(statement: &Statement) -> Result<Vec3> {
    let colour = match statement.numbers()?[..] {
        [grey] => Vec3::splat(grey),
        [red, green, blue] | [red, green, blue, _] => vec3(red, green, blue),
        _ => return Err(statement.error("a colour needs one number or three")),
    };
    if colour.min_element() < 0.0 {
        return Err(statement.error("a colour cannot be negative"));
    }
    Ok(colour)
}

/// An option, such as `-halo`, may come first.
fn number(statement: &Statement) -> Result<f32> {
    let word = statement.words.last().ok_or_else(|| statement.error("a number is missing"))?;
    match statement.number(word)? {
        ..0.0 => Err(statement.error(format!("`{}` cannot be negative", statement.keyword))),
        number => Ok(number),
    }
}

fn texture_name(statement: &Statement) -> Result<String> {
    match &statement.words[..] {
        [] => Err(statement.error("the texture's name is missing")),
        [option, .., name] if option.starts_with('-') => {
            eprintln!("warning: the options of the texture {name:?} are ignored");
            Ok(name.clone())
        }
        _ => Ok(statement.name()),
    }
}
