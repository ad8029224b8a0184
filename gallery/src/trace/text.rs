//! The lines of an OBJ or MTL file, however it was saved.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Result, anyhow};

/// Reads UTF-8 or UTF-16. Other encodings differ only in names and comments, so they get by.
pub fn read(path: &Path) -> io::Result<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    Ok(match fs::read(path)?.as_slice() {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        bytes => String::from_utf8_lossy(bytes).into(),
    })
}

/// The file that the one at `path` means by `name`, which Windows may have written.
pub fn beside(path: &Path, name: &str) -> PathBuf {
    path.with_file_name(name.trim_matches('"').replace('\\', "/"))
}

/// A keyword and what follows it, without comments and with continued lines joined.
pub struct Statement {
    pub line: usize,
    pub keyword: String,
    pub words: Vec<String>,
}

impl Statement {
    /// The words as one name, which may hold spaces.
    pub fn name(&self) -> String {
        self.words.join(" ")
    }

    pub fn number(&self, word: &str) -> Result<f32> {
        let number = word.parse().ok().filter(|number: &f32| number.is_finite());
        number.ok_or_else(|| self.error(format!("{word:?} is not a finite number")))
    }

    pub fn numbers(&self) -> Result<Vec<f32>> {
        self.words.iter().map(|word| self.number(word)).collect()
    }

    pub fn error(&self, problem: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("line {}: {problem}", self.line)
    }
}

/// Exporters number materials as 3ds Max does, so `Material #25` is a name.
fn starts_comment(word: &str, before: &[&str]) -> bool {
    let Some(rest) = word.strip_prefix('#') else { return false };
    let names =
        |keyword: &str| ["newmtl", "usemtl"].iter().any(|it| it.eq_ignore_ascii_case(keyword));
    !(before.first().is_some_and(|it| names(it)) && rest.starts_with(|c: char| c.is_ascii_digit()))
}

pub fn statements(text: &str) -> impl Iterator<Item = Statement> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let mut lines = (1..).zip(lines.map(|line| line.trim_start_matches('\u{feff}')));
    std::iter::from_fn(move || {
        let (mut words, mut first_line) = (Vec::new(), None);
        for (number, line) in lines.by_ref() {
            for word in line.split_whitespace() {
                if starts_comment(word, &words) {
                    break;
                }
                words.push(word);
            }
            first_line = first_line.or((!words.is_empty()).then_some(number));
            match words.last_mut().filter(|word| word.ends_with('\\')) {
                Some(word) => *word = word.trim_end_matches('\\'),
                None if first_line.is_some() => break,
                None => {}
            }
            words.retain(|word| !word.is_empty());
        }
        let mut words = words.into_iter().map(String::from);
        let keyword = words.next().unwrap_or_default().to_ascii_lowercase();
        Some(Statement { line: first_line?, keyword, words: words.collect() })
    })
}
