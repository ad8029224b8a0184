//! Runs each pass on `passes/NAME.ptx`, and compares the result with `passes/NAME.expected.ptx`.
//!
//! A function whose name starts with `changes` must change, and one with `keeps` must not. Only the
//! first kind is in the expected file, which `BLESS=1` writes anew.

use std::path::Path;
use std::{env, fs};

use crate::analysis::calls::Panics;
use crate::ir::{Function, Module};
use crate::link::llvm::{Facts, Ordering};
use crate::syntax::print;
use crate::{link, optimize, specialize, verify};

#[track_caller]
fn check(name: &str, pass: impl Fn(&mut Module)) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tests/passes").join(name);
    let before = super::module(&fs::read_to_string(path.with_extension("ptx")).unwrap());
    verify(&before).unwrap();
    let mut after = before.clone();
    pass(&mut after);
    verify(&after).unwrap();

    let code = |function: &Function| function.instructions().cloned().collect::<Vec<_>>();
    for old in &before.functions {
        let is_same = after.function(&old.name).map(code) == Some(code(old));
        let wrong = if is_same { "changes" } else { "keeps" };
        assert!(!old.name.starts_with(wrong), "`{}` in:\n{}", old.name, print(&after));
    }
    after.functions.retain(|function| function.name.starts_with("changes"));
    let (found, path) = (print(&after), path.with_extension("expected.ptx"));
    if env::var_os("BLESS").is_some() {
        fs::write(&path, &found).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == found, "{path:?} differs from:\n{found}");
}

#[track_caller]
fn check_each(name: &str, pass: impl Fn(&mut Function)) {
    check(name, |module| module.functions.iter_mut().for_each(&pass));
}

#[test]
fn remainders() {
    let facts = Facts::default();
    check_each("remainders", |own| link::remainders::call_exact(own, &facts).unwrap());
}

#[test]
fn negations() {
    check_each("negations", link::negations::widen);
}

#[test]
fn signed_bytes() {
    check_each("signed_bytes", link::signed_bytes::extend_apart);
}

#[test]
fn selections() {
    check_each("selections", link::selections::keep_signed_zeros);
}

#[test]
fn orderings() {
    check_each("orderings", |own| link::orderings::restore(own, Ordering::Sequential));
}

#[test]
fn stack_atomics() {
    check("stack_atomics", link::stack_atomics::guard);
}

#[test]
fn stack() {
    check("stack", link::stack::check_recursion);
}

#[test]
fn fast_math() {
    check("fast_math", |module| link::fast_math::apply(module, ["changes_entry"].into_iter()));
}

#[test]
fn formatting() {
    check("formatting", link::formatting::drop_number_formatters);
}

#[test]
fn casts() {
    check_each("casts", optimize::casts::shorten);
}

#[test]
fn spaces() {
    check_each("spaces", optimize::spaces::infer);
}

#[track_caller]
fn check_with_panics(name: &str, pass: fn(&mut Function, &Panics)) {
    check(name, |module| {
        let panics = Panics::of(module);
        module.functions.iter_mut().for_each(|function| pass(function, &panics));
    });
}

#[test]
fn guards() {
    check_with_panics("guards", optimize::checks::guard_loads);
}

#[test]
fn checks() {
    check_with_panics("checks", optimize::checks::merge);
}

#[test]
fn roots() {
    check_each("roots", |own| optimize::roots::straighten(own, (9, 0)));
}

#[test]
fn inline() {
    check("inline", optimize::inline::into_entries);
}

#[test]
fn prune() {
    check_each("prune", specialize::prune::dead_branches);
}

#[test]
fn lengths() {
    check_each("lengths", |own| specialize::lengths::shorten(own, &[8]));
}
