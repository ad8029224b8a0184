//! A PTX module as a graph of items.

use std::collections::{BTreeSet, HashMap};

use crate::descriptor::{self, MAGIC, Reader};
use crate::item::{self, Item, Kind};
use crate::signature::Signature;

/// The indices of some items, in the module's order.
pub(crate) type Items = BTreeSet<usize>;

/// A parsed PTX module.
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) items: Vec<Item>,
    by_name: HashMap<String, usize>,
    references: Vec<Vec<usize>>,
}

/// An entry made by `#[kernel]`, with what its descriptor says.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub(crate) item: usize,
    /// The entry's name in the PTX.
    pub entry: String,
    /// The function's name.
    pub name: String,
    /// The path of the function's module.
    pub module: String,
    /// The function's line.
    pub line: u32,
    /// The arguments of a generic kernel, or else nothing.
    pub instance: String,
    /// Whether exactness is traded for speed.
    pub fast_math: bool,
    /// The block, or zeros if the library picks.
    pub block: [u32; 3],
    /// Each parameter's declaration and layout hash.
    pub params: Vec<(String, u64)>,
}

impl Kernel {
    /// Whether this is the GPU's build of the kernel that the host knows by `signature`.
    pub fn is(&self, signature: &Signature<'_>) -> bool {
        (&*self.module, &*self.name, self.line)
            == (signature.module, signature.name, signature.line)
            && self.instance == signature.instance
    }
}

impl Module {
    /// Parses a module. Text that is not PTX is left for the driver to reject.
    pub fn parse(ptx: &str) -> Self {
        Self::new(item::split(ptx))
    }

    pub(crate) fn new(mut items: Vec<Item>) -> Self {
        items.retain(|item| item.kind != Kind::Prototype || item.has(".extern"));
        let named = items.iter().enumerate().filter(|(_, item)| !item.name.is_empty());
        let by_name: HashMap<_, _> = named.map(|(i, item)| (item.name.clone(), i)).collect();
        let references = items
            .iter()
            .map(|item| {
                let body = item::words(&item.text[item.header().len()..]);
                let symbols = body.filter(|w| !w.starts_with(|c: char| c == '%' || c.is_numeric()));
                let found: Items = symbols.filter_map(|word| by_name.get(word).copied()).collect();
                found.into_iter().collect()
            })
            .collect();
        Self { items, by_name, references }
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// `root` and everything that it names, directly or not.
    pub(crate) fn reach(&self, root: usize) -> Items {
        let mut found = Items::from([root]);
        let mut open = vec![root];
        while let Some(at) = open.pop() {
            open.extend(self.references[at].iter().filter(|&&next| found.insert(next)));
        }
        found
    }

    pub(crate) fn users_of(&self, item: usize) -> impl Iterator<Item = usize> {
        (0..self.items.len()).filter(move |&user| self.references[user].contains(&item))
    }

    /// The offsets, in an item's text, of its calls of functions that never return.
    pub(crate) fn panics_in(&self, item: &Item) -> Vec<usize> {
        let never_returns = |name| self.find(name).is_some_and(|i| self.items[i].has(".noreturn"));
        let panics = item.calls().filter(|call| call.callee.is_some_and(never_returns));
        panics.map(|call| call.at).collect()
    }

    /// The text of a module that holds just these items.
    pub(crate) fn write(&self, kept: &Items) -> String {
        let of = |kind| kept.iter().map(|&i| &self.items[i]).filter(move |item| item.kind == kind);
        let directives = self.items.iter().filter(|item| item.kind == Kind::Directive);
        let mut lines: Vec<String> = directives.map(|item| item.text.clone()).collect();
        lines.extend(of(Kind::Prototype).map(|item| item.text.clone()));
        lines.extend(of(Kind::Function).map(|item| format!("{};", item.header().trim_end())));
        for kind in [Kind::Variable, Kind::Function, Kind::Entry] {
            lines.extend(of(kind).map(|item| item.text.clone()));
        }
        lines.join("\n") + "\n"
    }

    pub(crate) fn descriptors(
        &self,
        among: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = Vec<u8>> {
        among.filter_map(|i| self.items[i].bytes()).filter(|bytes| bytes.starts_with(&MAGIC))
    }

    /// The entries that `#[kernel]` made.
    pub fn kernels(&self) -> Result<Vec<Kernel>, descriptor::Error> {
        let mut kernels = Vec::new();
        for (item, _) in self.items.iter().enumerate().filter(|(_, item)| item.kind == Kind::Entry)
        {
            for bytes in self.descriptors(self.references[item].iter().copied()) {
                match Reader::new(&bytes, descriptor::Kind::Kernel) {
                    Ok(reader) => kernels.push(self.read_kernel(item, reader)?),
                    Err(descriptor::Error::Foreign) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(kernels)
    }

    fn read_kernel(&self, item: usize, mut from: Reader<'_>) -> Result<Kernel, descriptor::Error> {
        Ok(Kernel {
            item,
            entry: self.items[item].name.clone(),
            name: from.text()?.into(),
            module: from.text()?.into(),
            line: from.number()? as u32,
            instance: from.text()?.into(),
            fast_math: from.byte()? != 0,
            block: [from.number()?, from.number()?, from.number()?].map(|axis| axis as u32),
            params: (0..from.number()?)
                .map(|_| Ok((from.text()?.into(), from.number()?)))
                .collect::<Result<_, _>>()?,
        })
    }

    /// The descriptors of the prints that a kernel can reach.
    pub fn sites(&self, kernel: &Kernel) -> Vec<Vec<u8>> {
        self.descriptors(self.reach(kernel.item).into_iter())
            .filter(|bytes| Reader::new(bytes, descriptor::Kind::Site).is_ok())
            .collect()
    }
}
