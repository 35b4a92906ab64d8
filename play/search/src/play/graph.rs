//! The positions that the search for play knows. A position has one node however it was reached.
//!
//! An edge counts the visits that went through it, and a node's value is the mean of its children's
//! current values by those counts. So what one parent learns of a child, every parent learns.

use std::collections::HashMap;

use hexzero_games::Cell;

use super::{Proof, Style};

pub type NodeId = u32;

/// A value beyond this counts as a decided game.
const DECIDED: f32 = 0.95;
/// What a move on the winner's shortest route gains in a decided game, and its least prior.
const URGENCY: f32 = 0.02;

/// A move that has no edge yet. Most moves stay so, hence the small prior.
#[derive(Clone, Copy)]
pub struct Untried {
    pub cell: Cell,
    /// The upper bits of the probability's `f32`, without the sign.
    prior: u16,
}

impl Untried {
    pub fn new(cell: Cell, prior: f32) -> Untried {
        Untried { cell, prior: (prior.to_bits() >> 15) as u16 }
    }

    pub fn prior(self) -> f32 {
        f32::from_bits(u32::from(self.prior) << 15)
    }
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub cell: Cell,
    pub child: NodeId,
    pub prior: f32,
    pub visits: u32,
    /// The simulations through it that wait for the network. Each counts as a loss meanwhile.
    pub waiting: u16,
}

#[derive(Default)]
pub struct Node {
    key: u64,
    /// Zero until the node has been evaluated.
    pub visits: u32,
    /// The network's value. Like the other values, it is for the player to move here.
    raw: f32,
    pub value: f32,
    pub proof: Option<Proof>,
    pub edges: Vec<Edge>,
    /// The likeliest move is last.
    pub untried: Vec<Untried>,
}

impl Node {
    fn bytes(&self) -> usize {
        // The vectors grow by doubling, and the node has an edge and an entry in the index.
        2 * (size_of::<Node>() + size_of::<Edge>() + size_of::<(u64, NodeId)>())
            + self.untried.capacity() * size_of::<Untried>()
    }

    pub fn is_won(&self) -> bool {
        self.proof.is_some_and(|proof| proof.value > 0)
    }
}

/// Where a simulation goes next, as an index into the node's edges or its untried moves.
pub enum Choice {
    Edge(usize),
    Untried(usize),
}

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    index: HashMap<u64, NodeId>,
    bytes: usize,
}

impl Graph {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }

    /// The node of a position, and whether it has just been made.
    pub fn find_or_add(&mut self, key: u64) -> (NodeId, bool) {
        let next = self.nodes.len() as NodeId;
        let id = *self.index.entry(key).or_insert(next);
        if id == next {
            self.nodes.push(Node { key, ..Node::default() });
        }
        (id, id == next)
    }

    /// Gives a new node its value and its moves.
    pub fn expand(&mut self, id: NodeId, value: f32, proof: Option<Proof>, moves: Vec<Untried>) {
        let node = &mut self.nodes[id as usize];
        *node =
            Node { visits: 1, raw: value, value, proof, untried: moves, ..std::mem::take(node) };
        self.bytes += node.bytes();
    }

    /// Forgets what cannot be reached from a position. Its node, if it has one, becomes node 0.
    pub fn keep_from(&mut self, key: u64) {
        let root = self.index.get(&key).copied();
        if root == Some(0) {
            return;
        }
        let mut old = std::mem::take(self).nodes;
        let mut renamed = vec![NodeId::MAX; old.len()];
        let mut order: Vec<NodeId> = root.into_iter().collect();
        while let Some(&id) = order.get(self.nodes.len()) {
            let mut node = std::mem::take(&mut old[id as usize]);
            for edge in &mut node.edges {
                let name = &mut renamed[edge.child as usize];
                if *name == NodeId::MAX {
                    *name = order.len() as NodeId;
                    order.push(edge.child);
                }
                edge.child = *name;
            }
            self.bytes += node.bytes();
            self.index.insert(node.key, self.nodes.len() as NodeId);
            self.nodes.push(node);
        }
    }

    /// The cells that get a bonus at this node: none, unless the game is decided.
    pub fn urgent<'a>(&self, id: NodeId, routes: &'a [Vec<Cell>; 2]) -> &'a [Cell] {
        let value = self.node(id).value;
        if value.abs() > DECIDED { &routes[usize::from(value < 0.0)] } else { &[] }
    }

    /// PUCT. There is no choice if the node's moves have all been proven to lose through other
    /// parents.
    pub fn choose(&self, id: NodeId, style: &Style, urgent: &[Cell]) -> Option<Choice> {
        let node = self.node(id);
        let total: u32 = node.edges.iter().map(|e| e.visits + u32::from(e.waiting)).sum();
        let total = total as f32;
        let exploration = style.exploration + style.growth * libm::log1pf(total / 500.0);
        let reach = exploration * (total + 0.01).sqrt();
        let score = |cell, value: f32, prior: f32, visits: f32| match urgent.contains(&cell) {
            true => value + URGENCY + reach * prior.max(URGENCY) / (1.0 + visits),
            false => value + reach * prior / (1.0 + visits),
        };

        let (mut best, mut choice, mut tried) = (f32::MIN, None, 0.0_f32);
        for (index, edge) in node.edges.iter().enumerate() {
            let child = self.node(edge.child);
            if child.proof.is_some_and(|proof| proof.value < 0) {
                return Some(Choice::Edge(index));
            } else if child.is_won() {
                continue;
            }
            tried += edge.prior;
            let (done, waiting) = (edge.visits as f32, f32::from(edge.waiting));
            let value = (-child.value * done - waiting) / (done + waiting).max(1.0);
            let score = score(edge.cell, value, edge.prior, done + waiting);
            if score > best {
                (best, choice) = (score, Some(Choice::Edge(index)));
            }
        }
        let guess = (node.value - style.first_play * tried.sqrt()).max(-1.0);
        let considered = if urgent.is_empty() { 1 } else { usize::MAX };
        for (index, untried) in node.untried.iter().enumerate().rev().take(considered) {
            let score = score(untried.cell, guess, untried.prior(), 0.0);
            if score > best {
                (best, choice) = (score, Some(Choice::Untried(index)));
            }
        }
        choice
    }

    /// Works a node's value and proof out anew from its children.
    pub fn revise(&mut self, id: NodeId) {
        let node = self.node(id);
        let (mut visits, mut weight, mut sum) = (1, 1.0, node.raw);
        let (mut best, mut complete) = (None::<Proof>, node.untried.is_empty());
        for edge in &node.edges {
            let child = self.node(edge.child);
            visits += edge.visits;
            complete &= child.proof.is_some();
            best = best.max(child.proof.map(Proof::one_move_earlier));
            if !child.is_won() {
                weight += edge.visits as f32;
                sum -= edge.visits as f32 * child.value;
            }
        }
        let proof = best.filter(|best| complete || best.value > 0).or(node.proof);
        let node = self.node_mut(id);
        (node.visits, node.proof) = (visits, proof);
        node.value = proof.map_or(sum / weight, |proof| proof.value.into());
    }

    /// A node's edges, the best first: by proof, then by visits, then by value.
    pub fn ranked(&self, id: NodeId) -> Vec<Edge> {
        let mut edges = self.node(id).edges.clone();
        let rank = |edge: &Edge| {
            let proof = self.node(edge.child).proof.map(Proof::one_move_earlier);
            (proof.filter(|proof| proof.value != 0).unwrap_or(Proof::DRAW), edge.visits)
        };
        let value = |edge: &Edge| -self.node(edge.child).value;
        edges.sort_by(|a, b| rank(b).cmp(&rank(a)).then(value(b).total_cmp(&value(a))));
        edges
    }
}
