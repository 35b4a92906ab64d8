//! libtorch against the f32 reference, directly and through the batcher.

use std::sync::Arc;

use hexzero_games::Board;
use hexzero_libtorch::{Batcher, Device, Features, Parameters, TorchNetwork, self_check};
use hexzero_model::{Architecture, Batch, Difference, Network, Reference, Weights};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// Weights with biases and large heads, so that every term shows in the answers.
fn weights(seed: u64) -> Weights {
    let rng = &mut Pcg64Mcg::seed_from_u64(seed);
    let mut weights = Weights::random(Architecture::new(4, 16).unwrap(), seed);
    for layer in weights.layers_mut() {
        layer.bias.fill_with(|| rng.random_range(-0.2..0.2));
    }
    weights.policy.weight.iter_mut().chain(&mut weights.value.weight).for_each(|w| *w *= 4.0);
    weights
}

fn assert_agrees(network: &mut dyn Network, weights: &Weights, mut found: Batch) {
    let mut expected = found.clone();
    Reference::new(weights).evaluate(&mut expected).unwrap();
    network.evaluate(&mut found).unwrap();
    let difference = Difference::between(&expected, &found);
    assert!(difference.probability < 1e-4 && difference.value < 1e-4, "{difference:?}");
}

fn exact() -> Device {
    Device::cpu().with(Features { half: false, ..Features::ALL })
}

#[test]
fn every_game_agrees_with_the_reference() {
    for game in ["hex:1", "hex:5", "hex:3x6", "y:6", "cylinder:3x1", "cylinder:5x4"] {
        let board = Board::new(game.parse().unwrap());
        let mut network = TorchNetwork::new(&exact(), &weights(1), board.grid()).unwrap();
        for len in [1, 9, 2] {
            assert_agrees(&mut network, &weights(1), Batch::random(&board, len, 2));
        }
        self_check(&Device::cpu(), &board, &|message| panic!("{game}: {message}")).unwrap();
    }
}

#[test]
fn weights_come_back_from_tensors_unchanged() {
    assert_eq!(Parameters::new(&weights(2), tch::Device::Cpu).to_weights(), weights(2));
}

#[test]
fn the_batcher_gives_each_thread_its_own_answers_with_the_newest_weights() {
    let board = Board::new("y:5".parse().unwrap());
    let batcher = Batcher::new(&exact(), &weights(3), board.grid(), 16).unwrap();
    for current in [3, 4] {
        std::thread::scope(|scope| {
            for thread in 0..5 {
                let (mut client, board) = (batcher.client(), &board);
                scope.spawn(move || {
                    for round in 0..12 {
                        let len = 1 + (5 * thread + 3 * round) % 16;
                        let batch = Batch::random(board, len, (100 * thread + round) as u64);
                        assert_agrees(&mut client, &weights(current), batch);
                    }
                });
            }
        });
        batcher.load(Arc::new(weights(4)));
    }
}

#[test]
fn a_failure_in_the_batcher_reaches_its_clients() {
    let board = Board::new("hex:4".parse().unwrap());
    let batcher = Batcher::new(&exact(), &weights(3), board.grid(), 4).unwrap();
    for game in ["hex:3", "hex:4"] {
        let mut batch = Batch::random(&Board::new(game.parse().unwrap()), 2, 0);
        let error = batcher.client().evaluate(&mut batch).unwrap_err();
        assert!(error.to_string().contains("another board"), "{error}");
    }
}
