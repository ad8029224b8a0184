//! What a Printer needs to know of a module that this linker has not seen.

use crate::descriptor::{self, Reader};
use crate::item::Kind;
use crate::module::Module;

/// The variable from which an unlinked module's prints read their context.
pub const CONTEXT_VARIABLE: &str = "WARPSCOPE_CONTEXT";

impl Module {
    /// The descriptors of the prints that the entry of this name can reach.
    pub fn sites_of_entry(&self, name: &str) -> Result<Vec<Vec<u8>>, descriptor::Error> {
        let entry = self.find(name).filter(|&at| self.items[at].kind == Kind::Entry);
        let mut sites = Vec::new();
        for bytes in self.descriptors(entry.into_iter().flat_map(|at| self.reach(at))) {
            match Reader::new(&bytes, descriptor::Kind::Site) {
                Ok(_) => sites.push(bytes),
                Err(descriptor::Error::Foreign) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(sites)
    }
}
