//! Concepts and their parents as a directed graph. It may have cycles, and parents that no dictionary describes.

use foldhash::{HashMap, HashSet};

/// A concept's number in one graph.
pub(crate) type Node = u32;

#[derive(Default)]
pub(crate) struct GraphBuilder {
    nodes: HashMap<Box<str>, Node>,
    edges: Vec<[Node; 2]>,
}

impl GraphBuilder {
    pub fn add(&mut self, child: &str, parent: &str) {
        let mut node = |id: &str| {
            let next = self.nodes.len() as Node;
            self.nodes.get(id).copied().unwrap_or_else(|| *self.nodes.entry(id.into()).or_insert(next))
        };
        if child != parent {
            let edge = [node(child), node(parent)];
            self.edges.push(edge);
        }
    }

    /// The nodes are numbered in the order of their ids, so that nothing depends on the order of a file's rows.
    pub fn finish(self) -> Graph {
        let mut named = Vec::from_iter(self.nodes);
        named.sort_unstable();
        let mut numbers = vec![0; named.len()];
        named.iter().zip(0..).for_each(|((_, old), new)| numbers[*old as usize] = new);
        let mut up = self.edges;
        up.iter_mut().flatten().for_each(|node| *node = numbers[*node as usize]);
        up.sort_unstable();
        up.dedup();
        let mut down: Vec<_> = up.iter().map(|&[child, parent]| [parent, child]).collect();
        down.sort_unstable();
        Graph { ids: named.into_iter().map(|(id, _)| id).collect(), up, down }
    }
}

pub(crate) struct Graph {
    ids: Vec<Box<str>>,
    /// Each child with a parent, and each parent with a child, sorted.
    up: Vec<[Node; 2]>,
    down: Vec<[Node; 2]>,
}

impl Graph {
    pub fn id(&self, node: Node) -> &str {
        &self.ids[node as usize]
    }

    pub fn find(&self, id: &str) -> Option<Node> {
        self.ids.binary_search_by(|known| (**known).cmp(id)).ok().map(|node| node as Node)
    }

    pub fn parents(&self, node: Node) -> impl Iterator<Item = Node> {
        neighbours(&self.up, node)
    }

    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        neighbours(&self.down, node)
    }

    /// The nodes themselves, and all above them.
    pub fn ancestors(&self, nodes: impl IntoIterator<Item = Node>) -> HashSet<Node> {
        reachable(&self.up, nodes)
    }

    /// The edges from each wanted concept to its parents, and those on a way up from one wanted concept to another.
    /// Without the latter, a filter that drops a concept would cut off all that lies under it.
    pub(super) fn edges_among(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = [&str; 2]> {
        let is_wanted: Vec<_> = self.ids.iter().map(|id| is_wanted(id)).collect();
        let wanted = || (0..).zip(&is_wanted).filter(|(_, is_wanted)| **is_wanted).map(|(node, _)| node);
        let [above, below] = [&self.up, &self.down].map(|edges| reachable(edges, wanted()));
        let is_needed = move |&&[child, parent]: &&[Node; 2]| {
            is_wanted[child as usize] || above.contains(&child) && below.contains(&parent)
        };
        self.up.iter().filter(is_needed).map(|edge| edge.map(|node| self.id(node)))
    }
}

fn neighbours(edges: &[[Node; 2]], node: Node) -> impl Iterator<Item = Node> {
    let rest = &edges[edges.partition_point(|edge| edge[0] < node)..];
    rest.iter().take_while(move |edge| edge[0] == node).map(|edge| edge[1])
}

fn reachable(edges: &[[Node; 2]], starts: impl IntoIterator<Item = Node>) -> HashSet<Node> {
    let (mut seen, mut waiting) = (HashSet::default(), Vec::from_iter(starts));
    while let Some(node) = waiting.pop() {
        if seen.insert(node) {
            waiting.extend(neighbours(edges, node));
        }
    }
    seen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_concept_still_joins_its_neighbours_and_a_cycle_does_no_harm() {
        let mut builder = GraphBuilder::default();
        for edge in ["Ax", "xB", "By", "yz", "wB", "BC", "CB", "AA", "Ax"] {
            builder.add(&edge[..1], &edge[1..]);
        }
        let graph = builder.finish();
        let edges = graph.edges_among(|id| id.starts_with(char::is_uppercase)).map(|edge| edge.concat());
        assert_eq!(edges.collect::<Vec<_>>(), ["Ax", "BC", "By", "CB", "xB"]);
        assert_eq!(graph.ancestors(graph.find("C")).len(), 4);
    }
}
