//! Has the first addresses of a kernel ready by the time that its checks have passed.
//!
//! The assembler reads a pointer parameter where it is first needed, which is behind the branch,
//! and with a cold constant cache that read is slow. It leaves an address ahead of the branch only
//! if both sides use it.

use std::collections::HashSet;

use crate::definitions::Definitions;

/// Each takes two registers across the branch.
const MOST_ADDRESSES: usize = 4;

/// The first of `addresses` into each buffer.
pub(super) fn firsts<'a>(
    addresses: impl Iterator<Item = &'a str>,
    definitions: &Definitions<'_>,
) -> Vec<&'a str> {
    let mut starts = HashSet::new();
    let is_first = |address: &&str| match definitions.get(address) {
        Some(("add.s64", sources)) => starts.insert(sources[0]),
        _ => false,
    };
    addresses.filter(is_first).take(MOST_ADDRESSES).collect()
}

/// Code that needs an address, and does nothing. The address may be out of bounds.
pub(super) fn mention(address: &str) -> String {
    format!("\t{{ .reg .pred %one; setp.eq.u64 %one, {address}, 1; @%one nanosleep.u32 0; }}\n")
}
