//! One ray's search: through the instances, and through the geometry of each that it meets.

use core::fmt;

use glam::Vec2;

use super::hints::prefer_occupancy;
use super::instance::Seen;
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
    primitive: u32,
    barycentrics: Vec2,
}

impl Found {
    const NOTHING: Self = Self { instance: u32::MAX, primitive: 0, barycentrics: Vec2::ZERO };

    #[inline(always)]
    fn hit(self, geometry: u32, distance: f32) -> Hit {
        let Self { instance, primitive, barycentrics } = self;
        Hit { distance, instance, geometry, primitive, barycentrics }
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
        let placed = self.accel.instances.get(found.instance);
        // A `None` alone would leave the payload as it was. In a caller's loop, the last round's
        // hit would then be kept in registers all through the next.
        let mut hit = Some(found.hit(placed.map_or(0, |placed| placed.geometry), self.ray.far));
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
        self.ray.near = self.ray.near.max(0.0);
        if self.accel.is_empty() || !self.ray.is_usable() {
            return false;
        }
        let mut slots = Slots::uninit();
        let mut walk = Walk::new(self.accel.top, 0, self.accel.top_root(), &self.ray, &mut slots);
        loop {
            // A warp's lanes wait for each other here, and so go through their instances together.
            while walk.is_at_node() {
                walk.descend::<ANY>(&self.ray);
            }
            let instance = walk.take_leaf();
            if self.accel.shows(instance) {
                self.search_instance::<ANY>(&self.accel.seen(instance), found);
            }
            let has_ended = ANY && found.instance != Found::NOTHING.instance;
            if has_ended | walk.is_done() {
                return has_ended;
            }
        }
    }

    #[inline(always)]
    fn search_instance<const ANY: bool>(&mut self, seen: &Seen<'_>, found: &mut Found) {
        let (origin, direction) =
            (seen.inverse.apply(self.ray.origin), seen.inverse.times(self.ray.direction));
        let local = Ray { origin, direction, ..self.ray };
        if !local.is_usable() {
            return;
        }
        // With a loop for each kind, neither holds registers for the other.
        let (Self { accel, ray, filter, shapes }, Seen { instance, geometry, .. }) = (self, *seen);
        let mut meet = |ray: &mut Ray, primitive, (distance, barycentrics)| {
            let here = Found { instance, primitive, barycentrics };
            let is_hit = ray.reaches(distance) && filter(here.hit(geometry, distance));
            if is_hit {
                (*found, ray.far) = (here, distance);
            }
            is_hit
        };
        let mut slots = Slots::uninit();
        let walk = Walk::new(accel.nodes, seen.span.node, 0, &local, &mut slots);
        if seen.has_boxes() {
            walk.each_leaf::<ANY>(
                ray,
                #[inline(always)]
                |ray, primitive| {
                    let ([min, max, _], local) =
                        (seen.corners(primitive), Ray { far: ray.far, ..local });
                    let candidate =
                        Candidate { ray: local, instance, geometry, primitive, min, max };
                    let distance = if min.x.is_nan() { None } else { shapes(candidate) };
                    meet(ray, primitive, (distance.unwrap_or(f32::NAN), Vec2::ZERO))
                },
            );
        } else {
            let sheared = Sheared::new(&local);
            walk.each_leaf::<ANY>(
                ray,
                #[inline(always)]
                |ray, primitive| {
                    meet(
                        ray,
                        primitive,
                        sheared.meets(seen.turned_corners(primitive, sheared.axes)),
                    )
                },
            );
        }
    }
}
