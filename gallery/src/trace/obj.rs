//! Reads an OBJ file. tobj would accept NaN, and its errors name no line.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use warpscope::prelude::*;

use super::mtl::{self, Definition};
use super::text::{self, Statement, statements};
use super::texture::Texture;
use super::{Corner, Model, Stock, Triangle, polygon};

/// Gives the text of an MTL file.
pub type Libraries<'a> = &'a dyn Fn(&Path) -> io::Result<String>;

#[derive(Default)]
struct Lists {
    positions: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
}

/// The text is that of the file at `path`.
pub fn parse(text: &str, path: &Path, libraries: Libraries, stock: Stock) -> Result<Model> {
    let (mut model, mut lists, mut defined) = (Model::new(stock), Lists::default(), HashMap::new());
    // A library may be named after its materials are used, so faces first get an index into `used`.
    let (mut used, mut surface) = (vec![None], 0);
    for statement in statements(text) {
        match statement.keyword.as_str() {
            "v" => lists.positions.push(three(&statement, "a vertex")?),
            "vn" => lists.normals.push(three(&statement, "a normal")?.normalize_or_zero()),
            "vt" => lists.uvs.push(uv(&statement)?),
            "f" => {
                let triangles = polygon::triangulate(lists.corners(&statement)?).into_iter();
                model.triangles.extend(triangles.map(|corners| Triangle { corners, surface }));
            }
            "usemtl" => {
                surface = used.len() as u32;
                used.push(Some(statement.name()));
            }
            "mtllib" => defined.extend(read_libraries(&statement, path, libraries)?),
            _ => {}
        }
    }
    let vertices = lists.positions.len();
    ensure!(
        !model.triangles.is_empty(),
        "it has no faces (`f` lines), and {vertices} vertices: is it an OBJ mesh?"
    );

    let (mut triangles, mut added) = (std::mem::take(&mut model.triangles), HashMap::new());
    for Triangle { surface, .. } in &mut triangles {
        let Some(name) = &used[*surface as usize] else { continue };
        *surface = *added.entry(name).or_insert_with(|| add(&mut model, name, defined.get(name)));
    }
    Ok(Model { triangles, ..model })
}

/// Gives the index of the material's surface.
fn add(model: &mut Model, name: &str, definition: Option<&Definition>) -> u32 {
    let Some(definition) = definition else {
        eprintln!("warning: no MTL file defines the material {name:?}, so --material stands in");
        return 0;
    };
    let texture = definition.texture.as_deref().and_then(|path| {
        let warn = |error: &_| eprintln!("warning: cannot read the texture {path:?}: {error:#}");
        Texture::load(path).inspect_err(warn).ok()
    });
    model.add_surface(definition.surface(), texture)
}

/// A weight or a colour may follow the coordinates.
fn three(statement: &Statement, what: &str) -> Result<Vec3> {
    let coordinates = statement.numbers()?.first_chunk().copied().map(Vec3::from_array);
    coordinates.ok_or_else(|| statement.error(format!("{what} needs three coordinates")))
}

/// The file counts from the bottom of a picture.
fn uv(statement: &Statement) -> Result<Vec2> {
    match statement.numbers()?[..] {
        [] => Err(statement.error("a texture coordinate needs a number")),
        [u] => Ok(vec2(u, 1.0)),
        [u, v, ..] => Ok(vec2(u, 1.0 - v)),
    }
}

impl Lists {
    fn corners(&self, statement: &Statement) -> Result<Vec<Corner>> {
        if statement.words.len() < 3 {
            return Err(statement.error("a face needs at least three vertices"));
        }
        let corners = statement.words.iter().map(|word| self.corner(word));
        corners.collect::<Result<_, _>>().map_err(|problem| statement.error(problem))
    }

    /// From `position/uv/normal`, of which the last two may be left out.
    fn corner(&self, word: &str) -> Result<Corner, String> {
        let mut indices = word.split('/');
        let position = item(&self.positions, indices.next().unwrap_or_default(), "vertex")?;
        let uv = optional(&self.uvs, indices.next(), "texture coordinate")?;
        Ok(Corner { position, uv, normal: optional(&self.normals, indices.next(), "normal")? })
    }
}

/// Exporters that leave out a whole list often keep the indices into it.
fn optional<T: Copy + Default>(list: &[T], index: Option<&str>, what: &str) -> Result<T, String> {
    let index = index.filter(|index| !index.is_empty() && !list.is_empty());
    index.map_or(Ok(T::default()), |index| item(list, index, what))
}

fn item<T: Copy>(list: &[T], index: &str, what: &str) -> Result<T, String> {
    let at = match index.parse::<isize>() {
        Err(_) => return Err(format!("{index:?} is not a {what}'s number")),
        Ok(0) => return Err(format!("there is no {what} 0: they count from 1")),
        Ok(back @ ..0) => list.len().checked_add_signed(back),
        Ok(number) => Some(number as usize - 1),
    };
    let item = at.and_then(|at| list.get(at)).copied();
    item.ok_or_else(|| format!("there is no {what} {index}: only {} come before", list.len()))
}

fn read_libraries(
    statement: &Statement,
    obj: &Path,
    libraries: Libraries,
) -> Result<Vec<(String, Definition)>> {
    // Spaces part several files, but exporters also leave them in one file's name.
    let several = statement.words.iter().all(|word| word.to_ascii_lowercase().ends_with(".mtl"));
    let mut materials = Vec::new();
    for name in if several { statement.words.clone() } else { vec![statement.name()] } {
        let path = text::beside(obj, &name);
        let name = name.escape_debug().to_string();
        match libraries(&path) {
            Ok(text) => materials.extend(mtl::parse(&text, &path).context(name)?),
            Err(error) => eprintln!("warning: cannot read the materials in {name}: {error}"),
        }
    }
    Ok(materials)
}
