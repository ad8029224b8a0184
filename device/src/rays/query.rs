//! One ray's search: through the instances, and through the geometry of each that it meets.

use core::fmt;
use core::mem::MaybeUninit;

use glam::Vec2;

use super::hints::prefer_occupancy;
use super::layout::{LEAF, Placed};
use super::stack::Slots;
use super::triangle::Sheared;
use super::walk::Walk;
use super::{AccelRef, Candidate, Hit, Ray};

/// A ray on its way, from [`AccelRef::query`].
///
/// The closures see hits and boxes in no particular order, each at most once.
#[must_use = "a query runs only when `closest` or `any` is called"]
pub struct Query<'a, F, S> {
    pub(super) accel: AccelRef<'a>,
    pub(super) ray: Ray,
    pub(super) filter: F,
    pub(super) shapes: S,
}

impl<F, S> fmt::Debug for Query<'_, F, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").field("ray", &self.ray).finish_non_exhaustive()
    }
}

/// What is kept of a hit until the search ends. Its distance is where the ray then ends.
#[derive(Clone, Copy)]
struct Found {
    instance: u32,
    leaf: u32,
    barycentrics: Vec2,
}

impl Found {
    const NOTHING: Self = Self { instance: u32::MAX, leaf: 0, barycentrics: Vec2::ZERO };

    #[inline(always)]
    fn hit(self, [geometry, first]: [u32; 2], distance: f32) -> Hit {
        let Self { instance, leaf, barycentrics } = self;
        Hit { distance, instance, geometry, primitive: leaf.wrapping_sub(first), barycentrics }
    }
}

impl<'a, F: FnMut(Hit) -> bool, S: FnMut(Candidate) -> Option<f32>> Query<'a, F, S> {
    /// Lets the ray pass through the hits for which `keep` is false. A second filter adds to the
    /// first.
    #[inline(always)]
    pub fn filter(
        self,
        mut keep: impl FnMut(Hit) -> bool,
    ) -> Query<'a, impl FnMut(Hit) -> bool, S> {
        let Self { accel, ray, mut filter, shapes } = self;
        Query { accel, ray, filter: move |hit| filter(hit) && keep(hit), shapes }
    }

    /// Puts shapes of your own in the boxes. `distance` gives the first distance after the
    /// candidate's `ray.near` at which that ray meets the shape. One outside the ray is ignored.
    #[inline(always)]
    pub fn shapes<T: FnMut(Candidate) -> Option<f32>>(self, distance: T) -> Query<'a, F, T> {
        Query { accel: self.accel, ray: self.ray, filter: self.filter, shapes: distance }
    }

    /// The hit with the least distance.
    #[inline(always)]
    pub fn closest(mut self) -> Option<Hit> {
        let mut found = Found::NOTHING;
        self.search::<false>(&mut found);
        let placed = self.accel.instances.get(found.instance as usize);
        // A `None` alone would leave the payload as it was. In a caller's loop, the last round's
        // hit would then be kept in registers all through the next.
        let mut hit =
            Some(found.hit(placed.map_or([0; 2], |it| [it.geometry, it.first]), self.ray.far));
        if placed.is_none() {
            hit = None;
        }
        hit
    }

    /// Whether there is a hit. The search ends at the first that it finds.
    #[inline(always)]
    pub fn any(mut self) -> bool {
        self.search::<true>(&mut { Found::NOTHING })
    }

    /// Says whether it ended early, at a hit.
    #[inline(always)]
    fn search<const ANY: bool>(&mut self, found: &mut Found) -> bool {
        prefer_occupancy();
        let AccelRef { top, instances, .. } = self.accel;
        self.ray.near = self.ray.near.max(0.0);
        if !self.ray.is_usable() {
            return false;
        }
        let mut slots: Slots = [const { MaybeUninit::uninit() }; _];
        let root = if top.is_empty() { LEAF } else { 0 };
        let mut walk = Walk::new(top, root, &self.ray, &mut slots);
        while let Some(instance) = walk.leaf(self.ray.near, self.ray.far)
            && let Some(placed) = instances.get(instance as usize)
        {
            if self.search_instance::<ANY>(instance, placed, found) {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn search_instance<const ANY: bool>(
        &mut self,
        instance: u32,
        placed: &Placed,
        found: &mut Found,
    ) -> bool {
        let Placed { inverse, root, has_boxes, geometry, first, .. } = *placed;
        let origin = inverse.times(self.ray.origin) + inverse.column(3);
        let local = Ray { origin, direction: inverse.times(self.ray.direction), ..self.ray };
        let sheared = Sheared::new(&local);

        let mut slots: Slots = [const { MaybeUninit::uninit() }; _];
        let mut walk = Walk::new(self.accel.nodes, root, &local, &mut slots);
        while let Some(leaf) = walk.leaf(self.ray.near, self.ray.far)
            && let Some(rows) = self.accel.primitives.get(leaf as usize)
        {
            let (distance, barycentrics) = if has_boxes == 0 {
                sheared.meets(rows)
            } else {
                let candidate = Candidate {
                    ray: Ray { far: self.ray.far, ..local },
                    instance,
                    geometry,
                    primitive: leaf.wrapping_sub(first),
                    min: rows.column(0),
                    max: rows.column(1),
                };
                ((self.shapes)(candidate).unwrap_or(f32::NAN), Vec2::ZERO)
            };
            let here = Found { instance, leaf, barycentrics };
            if self.ray.reaches(distance) && (self.filter)(here.hit([geometry, first], distance)) {
                (*found, self.ray.far) = (here, distance);
                if ANY {
                    return true;
                }
            }
        }
        false
    }
}
