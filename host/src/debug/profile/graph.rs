//! A batch's graph with a stamp between each two commands.
//!
//! The commands run one after another. Beside a kernel that fills the GPU, the stamp behind a short
//! one would wait for a multiprocessor, and the short one would seem as slow.

use std::sync::Arc;

use warpscope_printer::__private::lock;

use super::queue::{Timed, chain};
use super::slots::Scratch;
use super::track::Queued;
use super::work::Work;
use crate::Result;
use crate::backend::{Graph, Node, Nodes, Queue, Stamp, host_time};

pub(super) struct TimedGraph {
    graph: Box<dyn Graph>,
    /// The work of its last launch, and where that keeps its times.
    last: Option<(Arc<[Work]>, Scratch)>,
}

impl TimedGraph {
    pub fn new(graph: Box<dyn Graph>) -> Self {
        Self { graph, last: None }
    }
}

fn work_of(timed: &Timed, node: &Node<'_>) -> Option<Work> {
    match node {
        Node::Launch { call, function, context, grid, .. } => {
            Some(timed.meter.dispatch(call, *function, context, *grid))
        }
        &Node::Transfer(step) => Some(Work::of_steps(&[step])),
        Node::Add { .. } | Node::Stamp(_) => None,
    }
}

impl Graph for TimedGraph {
    fn may_overlap(&self) -> bool {
        false
    }

    /// A launch is repeated only on its own queue, which orders the uses of that queue's scratch.
    unsafe fn launch(&mut self, queue: &dyn Queue, nodes: Option<&Nodes<'_>>) -> Result<()> {
        let timed = Timed::of(queue);
        let (gear, meter) = (&mut *lock(&timed.gear), &*timed.meter);
        let mut stamped = None;
        if let Some(Nodes { nodes, .. }) = nodes {
            if gear.scratch.len < nodes.len() {
                gear.scratch = meter.pages.scratch(&*meter.backend, nodes.len())?;
            }
            // The first node is no work, so its stamp is the start of the first that is.
            let stamp = |index| Node::Stamp(Stamp::at(gear.scratch.address(index)));
            let pairs = nodes.iter().enumerate().map(|(index, node)| [node.clone(), stamp(index)]);
            stamped = Some(chain(pairs.flatten().collect()));
            let works: Arc<[_]> = nodes.iter().filter_map(|node| work_of(timed, node)).collect();
            assert_eq!(works.len() + 1, nodes.len(), "only a graph's first node is no work");
            self.last = Some((works, gear.scratch.clone()));
        }
        let (works, scratch) = self.last.clone().expect("only a launch is repeated");
        // The last is for the time of the stamp that copies them.
        let (slots, since) = (gear.slots(meter, works.len() + 2), host_time());
        // SAFETY: the caller's promise. The pages are aligned and outlast the work, and the slots
        // have room for every time.
        let slots = unsafe {
            self.graph.launch(&*timed.queue, stamped.as_ref())?;
            slots.filter(|slots| {
                let (to, earlier) = (slots.address(), scratch.address(0));
                let stamp = Stamp { to, earlier, count: works.len() as u32 + 1 };
                meter.backend.stamp(&*timed.queue, stamp).is_ok()
            })
        };
        timed.track.push_graph(Queued { works, since, slots, _scratch: scratch });
        Ok(())
    }
}
