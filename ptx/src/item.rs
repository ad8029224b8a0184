//! Splits PTX text into its top-level items.

/// What an item declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// `.version`, `.target` and the like.
    Directive,
    /// A function's forward declaration, or an `.extern` one.
    Prototype,
    Variable,
    Function,
    Entry,
}

/// A top-level directive, declaration or definition.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub kind: Kind,
    pub name: String,
    pub text: String,
}

fn in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%' | '.')
}

/// The names, registers, numbers and instructions in `text`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !in_word(c)).filter(|word| !word.is_empty())
}

/// `text` with each whole word replaced where `rename` gives a replacement.
pub(crate) fn replace_words(text: &str, rename: impl Fn(&str) -> Option<String>) -> String {
    let mut out = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c| !in_word(c)) {
        let word = piece.trim_end_matches(|c| !in_word(c));
        out += rename(word).as_deref().unwrap_or(word);
        out += &piece[word.len()..];
    }
    out
}

/// `text` with each line, and its line break, replaced where `rewrite` gives a replacement.
pub(crate) fn replace_lines<'a>(
    text: &'a str,
    rewrite: impl Fn(&'a str) -> Option<String>,
) -> String {
    text.split_inclusive('\n').map(|line| rewrite(line).unwrap_or_else(|| line.into())).collect()
}

/// A call instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call<'a> {
    /// The byte offset of the instruction's line in the item's text.
    pub at: usize,
    /// The function's name, or `None` for a call through a pointer.
    pub callee: Option<&'a str>,
}

impl Item {
    fn new(text: &str) -> Self {
        let header = &text[..text.find(['{', '=']).unwrap_or(text.len())];
        let has = |keyword| words(header).any(|word| word == keyword);
        let kind = match (has(".entry"), has(".func"), text.ends_with(';')) {
            (true, _, false) => Kind::Entry,
            (_, true, false) => Kind::Function,
            (true, _, true) | (_, true, true) => Kind::Prototype,
            (_, _, true) if !has(".pragma") => Kind::Variable,
            _ => Kind::Directive,
        };
        // A function's return value, in parentheses, comes before its name.
        let named = match header.split_once(".func") {
            Some((_, rest)) if rest.trim_start().starts_with('(') => {
                rest.split_once(')').map_or(rest, |(_, after)| after)
            }
            _ => header,
        };
        let is_name = |word: &&str| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit());
        let name = words(named).find(is_name).filter(|_| kind != Kind::Directive);
        Self { kind, name: name.unwrap_or_default().into(), text: text.into() }
    }

    /// The text before a body or an initializer.
    pub fn header(&self) -> &str {
        &self.text[..self.text.find(['{', '=']).unwrap_or(self.text.len())]
    }

    pub fn has(&self, keyword: &str) -> bool {
        words(self.header()).any(|word| word == keyword)
    }

    pub fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        let mut next = 0;
        self.text.split_inclusive('\n').filter_map(move |line| {
            let at = next;
            next += line.len();
            let instruction = words(line).next()?;
            if !matches!(instruction, "call" | "call.uni") || line.trim_start().starts_with("//") {
                return None;
            }
            let target = words(&self.text[at..]).skip(1).find(|w| !w.starts_with("retval"))?;
            Some(Call { at, callee: Some(target).filter(|name| !name.starts_with('%')) })
        })
    }

    /// The contents of an initialized byte array.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        if self.kind != Kind::Variable || !self.has(".b8") {
            return None;
        }
        let list = self.text.split_once('{')?.1.split_once('}')?.0;
        let mut bytes: Vec<u8> =
            list.split(',').map(|byte| byte.trim().parse().ok()).collect::<Option<_>>()?;
        // The compiler leaves trailing zeros out.
        bytes.resize(array_length(self.header())?, 0);
        Some(bytes)
    }
}

/// The number in the first pair of brackets.
pub(crate) fn array_length(declaration: &str) -> Option<usize> {
    declaration.split_once('[')?.1.split_once(']')?.0.parse().ok()
}

/// The items of a module, without the comments between them.
pub(crate) fn split(ptx: &str) -> Vec<Item> {
    let mut items = Vec::new();
    let mut text = String::new();
    let mut depth = 0;
    for line in ptx.lines() {
        let code = line.split_once("//").map_or(line, |(code, _)| code).trim_end();
        if depth == 0 && code.is_empty() {
            continue;
        }
        let whole_line = text.is_empty()
            && matches!(
                words(code).next(),
                Some(".version" | ".target" | ".address_size" | ".file")
            );
        let in_body = depth > 0;
        depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
        text += if in_body && depth > 0 { line } else { code };
        if whole_line || (depth == 0 && code.ends_with([';', '}'])) {
            items.push(Item::new(text.trim()));
            text.clear();
        } else {
            text.push('\n');
        }
    }
    items
}
