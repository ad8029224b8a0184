//! Finds the leaves of a hierarchy whose boxes are near enough, or pass a test.
//!
//! A leaf may be a primitive that was refused.

use super::numbers::{largest, meet};
use crate::autodiff::unroll::array_of;
use crate::rays::AccelRef;
use crate::rays::bounds::Bounds;
use crate::rays::instance::Seen;
use crate::rays::node::{LEAF, NO_CHILD, Node, WIDTH};
use crate::rays::stack::{DONE, Slots, Stack};
use crate::rays::table::Table;

/// The limit that ends a descent. Every gap is above it.
pub(super) const STOP: f32 = -1.0;

/// A child, and a measure of how far its box is. A GPU stores both at once.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Entry {
    child: u32,
    gap: f32,
}

impl Entry {
    const DONE: Self = Self { child: DONE, gap: f32::NEG_INFINITY };
}

impl Stack<'_, Entry> {
    /// The latest child that is still within the limit, or [`DONE`].
    #[inline(always)]
    fn pop_within(&mut self, limit: f32) -> u32 {
        loop {
            let Entry { child, gap } = self.pop();
            if gap <= limit {
                return child;
            }
        }
    }
}

/// The hierarchy of the instances, or of one geometry.
#[derive(Clone, Copy)]
pub(super) struct Tree<'a> {
    nodes: Table<'a, Node>,
    first: u32,
    root: u32,
    /// Whether a warp's lanes wait for each other at leaves, to go through them together. If not,
    /// each round takes a node and then a leaf.
    has_long_leaves: bool,
}

impl Tree<'_> {
    #[inline(always)]
    fn node(&self, index: u32) -> Option<Node> {
        self.nodes.get(self.first.wrapping_add(index))
    }

    /// At least the greatest magnitude of a coordinate in its boxes.
    #[inline(always)]
    pub fn reach(&self) -> f32 {
        let Some(root) = self.node(self.root) else { return 0.0 };
        largest(root.origin.abs() + root.scale * (1.0 / 256.0))
    }

    /// Visits the leaves whose gaps are at most the limit, nearer ones first. `visit` may lower the
    /// limit, which must be finite. This gives the last one.
    #[inline(always)]
    pub fn descend(
        &self,
        mut limit: f32,
        gaps: impl Fn(&Node) -> [f32; WIDTH],
        mut visit: impl FnMut(u32, &mut f32),
    ) -> f32 {
        let mut slots = Slots::uninit();
        let (mut waiting, mut next) = (Stack::new(&mut slots, Entry::DONE), self.root);
        loop {
            while next < LEAF {
                let Some(node) = self.node(next) else { return limit };
                let [nearest, b, c, d] = sorted(&node, gaps(&node));
                waiting.push([(d, d.gap <= limit), (c, c.gap <= limit), (b, b.gap <= limit)]);
                next = if nearest.gap <= limit { nearest.child } else { waiting.pop_within(limit) };
                if !self.has_long_leaves {
                    break;
                }
            }
            if next == DONE {
                return limit;
            }
            if next >= LEAF {
                visit(next & !LEAF, &mut limit);
                next = waiting.pop_within(limit);
            }
        }
    }

    /// Whether `test` is true for a leaf, of those whose boxes `may_hold` it. The descent ends there.
    #[inline(always)]
    pub fn any_leaf(
        &self,
        may_hold: impl Fn(Bounds) -> bool,
        mut test: impl FnMut(u32) -> bool,
    ) -> bool {
        let mut slots = Slots::uninit();
        let (mut stack, mut next) = (Stack::new(&mut slots, DONE), self.root);
        loop {
            while next < LEAF {
                let Some(node) = self.node(next) else { return false };
                let [a, b, c, d] = array_of(
                    #[inline(always)]
                    |slot| {
                        let child = node.children[slot];
                        (child, (child != NO_CHILD) & may_hold(node.bounds(slot)))
                    },
                );
                stack.push([d, c, b]);
                next = if a.1 { a.0 } else { stack.pop() };
            }
            if next == DONE {
                return false;
            }
            if test(next & !LEAF) {
                return true;
            }
            next = stack.pop();
        }
    }
}

/// A node's children, from the nearest.
#[inline(always)]
fn sorted(node: &Node, gaps: [f32; WIDTH]) -> [Entry; WIDTH] {
    let entry = |slot: usize| {
        let (child, gap) = (node.children[slot], gaps[slot]);
        Entry { child, gap: if child != NO_CHILD { gap } else { f32::INFINITY } }
    };
    let order = |a: Entry, b: Entry| {
        let (first, second) = if b.gap < a.gap { (b.child, a.child) } else { (a.child, b.child) };
        (
            Entry { child: first, gap: a.gap.min(b.gap) },
            Entry { child: second, gap: a.gap.max(b.gap) },
        )
    };
    let ((a, b), (c, d)) = (order(entry(0), entry(1)), order(entry(2), entry(3)));
    let ((a, c), (b, d)) = (order(a, c), order(b, d));
    let (b, c) = order(b, c);
    [a, b, c, d]
}

impl<'a> AccelRef<'a> {
    #[inline(always)]
    pub(super) fn top_tree(&self) -> Tree<'a> {
        Tree { nodes: self.top, first: 0, root: self.top_root(), has_long_leaves: true }
    }

    #[inline(always)]
    pub(super) fn tree_of(&self, seen: &Seen<'_>) -> Tree<'a> {
        Tree { nodes: self.nodes, first: seen.span.node, root: 0, has_long_leaves: false }
    }

    /// Whether `test` is true for an instance, of those that may reach into a box of the world.
    #[inline(always)]
    pub(super) fn any_instance(
        &self,
        region: Bounds,
        mut test: impl FnMut(&Seen<'a>) -> bool,
    ) -> bool {
        !self.is_empty()
            && self.top_tree().any_leaf(
                |bounds| meet(bounds, region),
                #[inline(always)]
                |instance| self.shows(instance) && test(&self.seen(instance)),
            )
    }
}
