//! Finds the leaves of a bounding volume hierarchy whose boxes a ray passes, nearer ones first.

use glam::Vec3;

use super::Ray;
use super::hints::opaque;
use super::layout::{LEAF, Node, SLACK};
use super::stack::{DONE, Slots, Stack};

/// A ray, ready for boxes.
#[derive(Clone, Copy)]
pub(super) struct Slabs {
    origin: Vec3,
    inverse: Vec3,
}

impl Slabs {
    #[inline(always)]
    pub fn new(ray: &Ray) -> Self {
        Self { origin: ray.origin, inverse: ray.direction.recip() }
    }

    /// The distances to the planes of a box's walls. One is NaN if the ray lies in that plane.
    #[inline(always)]
    fn planes(&self, min: Vec3, max: Vec3) -> (Vec3, Vec3) {
        ((min - self.origin) * self.inverse, (max - self.origin) * self.inverse)
    }

    /// As [`span`](Self::span), but a line that runs along a wall is inside the box.
    #[inline(always)]
    pub fn closed_span(&self, min: Vec3, max: Vec3) -> (f32, f32) {
        let (a, b) = self.planes(min, max);
        let narrow = |(enters, leaves): (f32, f32), a: f32, b: f32| match a.is_nan() | b.is_nan() {
            true => (enters, leaves),
            false => (enters.max(a.min(b)), leaves.min(a.max(b))),
        };
        narrow(narrow(narrow((f32::NEG_INFINITY, f32::INFINITY), a.x, b.x), a.y, b.y), a.z, b.z)
    }

    /// The distances at which the ray's line enters and leaves a box. They are the wrong way
    /// round if it misses. A line along a wall misses, so the host pads the boxes of nodes.
    #[inline(always)]
    fn span(&self, min: Vec3, max: Vec3) -> (f32, f32) {
        let (a, b) = self.planes(min, max);
        // `f32::min` is one instruction on the GPU, and glam's is two.
        let enters = a.x.min(b.x).max(a.y.min(b.y)).max(a.z.min(b.z));
        let leaves = a.x.max(b.x).min(a.y.max(b.y)).min(a.z.max(b.z));
        (enters, leaves)
    }

    /// Whether the ray may meet a box, and how soon.
    #[inline(always)]
    fn meets(&self, min: Vec3, max: Vec3, near: f32, far: f32) -> (bool, f32) {
        let (enters, leaves) = self.span(min, max);
        let enters = enters.max(near);
        (enters <= leaves.min(far) * (1.0 + SLACK), enters)
    }
}

pub(super) struct Walk<'a> {
    nodes: &'a [Node],
    slabs: Slabs,
    stack: Stack<'a>,
    next: u32,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub fn new(nodes: &'a [Node], root: u32, ray: &Ray, slots: &'a mut Slots) -> Self {
        Self { nodes, slabs: Slabs::new(ray), stack: Stack::new(slots), next: root }
    }

    /// The next leaf between two distances.
    #[inline(always)]
    pub fn leaf(&mut self, near: f32, far: f32) -> Option<u32> {
        // The test for a leaf is the bounds check.
        while let Some(&Node { boxes, children: [a, b] }) = self.nodes.get(self.next as usize) {
            let (meets_a, to_a) = self.slabs.meets(boxes.column(0), boxes.column(1), near, far);
            let (meets_b, to_b) = self.slabs.meets(boxes.column(2), boxes.column(3), near, far);
            // LLVM would take the condition apart, into twice as many selects.
            let b_first = opaque((meets_b & (!meets_a | (to_b < to_a))).into()) != 0;
            let (first, second) = if b_first { (b, a) } else { (a, b) };
            // SAFETY: once the stack has run out, `next` stays `DONE`. That is no node, since the
            // nodes' length has 32 bits.
            self.next = unsafe { self.stack.follow([meets_a, meets_b], first, second) };
        }
        let leaf = self.next;
        self.next = self.stack.pop();
        (leaf != DONE).then_some(leaf & !LEAF)
    }
}
