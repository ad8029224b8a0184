//! Bounding volume hierarchies with one primitive in each leaf: obvhs chooses which belong
//! together, and [`fit`] gives them their boxes.

use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::reinsertion::ReinsertionOptimizer;
use obvhs::ploc::{PlocBuilder, SortPrecision};
use warpscope_device::__private::rays::{LEAF, MOST_DEPTH, Node, Rows};
use warpscope_device::random::Rng;

use super::bounds::Bounds;

/// Where a tree's nodes and leaves start in the arrays that it shares with others.
#[derive(Clone, Copy, Default)]
pub(super) struct Start {
    pub node: usize,
    pub leaf: usize,
}

/// Adds the nodes of a tree over `boxes`, which is not empty, and gives its root. There is one
/// node fewer than boxes, and each comes before its children.
pub(super) fn grow(nodes: &mut Vec<Node>, boxes: &[Bounds], first_leaf: usize) -> u32 {
    let clusters = cluster(boxes);
    // Breadth first, so that a node's children come after it.
    let mut order = vec![0];
    for index in 0..clusters.nodes.len() {
        order.extend(children(&clusters, order[index]).into_iter().flatten());
    }
    let mut sizes = vec![1; order.len()];
    for &at in order.iter().rev() {
        sizes[at] = children(&clusters, at).map_or(1, |[a, b]| sizes[a] + sizes[b]);
    }
    nodes.reserve(boxes.len() - 1);
    Copier { clusters: &clusters, sizes, first_leaf: first_leaf as u32, nodes }.copy(0, 0)
}

/// Sets the boxes of one tree's nodes from those of its leaves, and gives the box around all.
pub(super) fn fit(nodes: &mut [Node], boxes: &[Bounds], start: Start) -> Bounds {
    let around = |Node { boxes, .. }: &Node| Bounds::around([0, 1, 2, 3].map(|i| boxes.column(i)));
    for index in (0..nodes.len()).rev() {
        let [a, b] = nodes[index].children.map(|child| match child.checked_sub(LEAF) {
            Some(leaf) => boxes[leaf as usize - start.leaf],
            None => around(&nodes[child as usize - start.node]),
        });
        nodes[index].boxes = Rows::from_columns(&[a.min, a.max, b.min, b.max]);
    }
    nodes.first().map(around).or(boxes.first().copied()).unwrap_or(Bounds::EMPTY)
}

fn cluster(boxes: &[Bounds]) -> Bvh2 {
    // Areas are compared, so they must neither overflow nor vanish.
    let reach = boxes.iter().copied().fold(Bounds::EMPTY, Bounds::and).reach().max(1e-30);
    // Clustering takes quadratic time where its choices tie, as among equal boxes.
    let mut rng = Rng::new(0, 0);
    let shaken = boxes.iter().map(|bounds| {
        let shift = rng.vec3() * (4e-6 * bounds.reach() / reach + 1e-12);
        Aabb::new((bounds.min / reach + shift).into(), (bounds.max / reach + shift).into())
    });
    let (shaken, indices) = (Vec::from_iter(shaken), (0..boxes.len() as u32).collect());

    let mut clusters = Bvh2::default();
    PlocBuilder::new().build_ploc::<6, _>(&mut clusters, &shaken, indices, SortPrecision::U64, 2);
    ReinsertionOptimizer::default().run(&mut clusters, 0.02, None);
    clusters
}

fn children(clusters: &Bvh2, at: usize) -> Option<[usize; 2]> {
    let node = &clusters.nodes[at];
    (!node.is_leaf()).then(|| [0, 1].map(|side| node.first_index as usize + side))
}

/// Copies obvhs's tree depth first, and balances the parts that are too deep for a kernel's stack.
struct Copier<'a> {
    clusters: &'a Bvh2,
    /// The number of leaves under each of its nodes.
    sizes: Vec<usize>,
    first_leaf: u32,
    nodes: &'a mut Vec<Node>,
}

impl Copier<'_> {
    fn copy(&mut self, at: usize, depth: usize) -> u32 {
        let balanced_depth = self.sizes[at].next_power_of_two().ilog2() as usize;
        match children(self.clusters, at) {
            None => self.leaf(at),
            Some(children) if depth + balanced_depth < MOST_DEPTH => {
                self.fork(children, |this, child| this.copy(child, depth + 1))
            }
            Some(_) => {
                let (mut open, mut leaves) = (vec![at], Vec::new());
                while let Some(at) = open.pop() {
                    match children(self.clusters, at) {
                        Some(children) => open.extend(children),
                        None => leaves.push(self.leaf(at)),
                    }
                }
                self.balance(&leaves)
            }
        }
    }

    fn balance(&mut self, leaves: &[u32]) -> u32 {
        match leaves {
            [leaf] => *leaf,
            _ => self.fork(leaves.split_at(leaves.len() / 2).into(), Self::balance),
        }
    }

    fn fork<T>(&mut self, sides: [T; 2], mut child: impl FnMut(&mut Self, T) -> u32) -> u32 {
        let index = self.nodes.len();
        self.nodes.push(Node::default());
        self.nodes[index].children = sides.map(|side| child(self, side));
        index as u32
    }

    fn leaf(&self, at: usize) -> u32 {
        let slot = self.clusters.nodes[at].first_index as usize;
        LEAF | (self.first_leaf + self.clusters.primitive_indices[slot])
    }
}
