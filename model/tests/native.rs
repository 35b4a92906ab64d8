//! The int8 kernels, against each other and against the f32 reference.

mod sample;

use hexzero_games::Board;
use hexzero_model::encoding::ON_BOARD;
use hexzero_model::{Batch, Kernel, Native, Network, Reference, TAPS, Weights};

/// Their numbers of cells leave every remainder that the tiles can have.
const GAMES: [&str; 14] = [
    "hex:1",
    "hex:2",
    "hex:3",
    "hex:7",
    "hex:3x5",
    "hex:11x1",
    "hex:2x7",
    "y:1",
    "y:3",
    "y:4",
    "y:9",
    "cylinder:3x1",
    "cylinder:4x2",
    "cylinder:5x7",
];
const ARCHITECTURES: [&str; 4] = ["3x16", "4x32", "3x48", "3x64"];

fn batch(game: &str, len: usize) -> Batch {
    Batch::random(&Board::new(game.parse().unwrap()), len, 3)
}

/// The logits of the cells and the values.
#[derive(Debug)]
struct Answers {
    logits: Vec<f32>,
    values: Vec<f32>,
}

impl Answers {
    fn of(network: &mut impl Network, batch: &Batch) -> Answers {
        let mut batch = batch.clone();
        network.evaluate(&mut batch).unwrap();
        let squares = batch.inputs.iter().zip(batch.logits);
        let logits = squares.filter(|(input, _)| *input & ON_BOARD != 0).map(|(_, logit)| logit);
        Answers { logits: logits.collect(), values: batch.values }
    }

    fn bits(&self) -> Vec<u32> {
        self.logits.iter().chain(&self.values).map(|x| x.to_bits()).collect()
    }
}

/// Checks that the kernels agree exactly with each other, and within tolerances with the reference.
/// Each network is used for all the games, so its working memory has to follow the board.
fn check(weights: &Weights, games: &[&str], logit_tolerance: f32, value_tolerance: f32) {
    let mut portable = Native::new(weights, Kernel::Portable).unwrap();
    let kernels = Kernel::available().into_iter();
    let mut natives: Vec<_> = kernels.map(|k| (k, Native::new(weights, k).unwrap())).collect();
    for game in games {
        let case = format!("{} on {game}", weights.architecture);
        let batch = batch(game, 4);
        let answers = Answers::of(&mut portable, &batch);
        for (kernel, native) in &mut natives {
            assert_eq!(Answers::of(native, &batch).bits(), answers.bits(), "{kernel}, {case}");
        }
        let exact = Answers::of(&mut Reference::new(weights), &batch);
        for (a, b) in answers.logits.iter().zip(&exact.logits) {
            assert!((a - b).abs() < logit_tolerance, "{case}: logit {a}, not {b}");
        }
        for (a, b) in answers.values.iter().zip(&exact.values) {
            assert!((a - b).abs() < value_tolerance, "{case}: value {a}, not {b}");
        }
    }
}

#[test]
fn kernels_are_identical_and_close_to_the_reference() {
    for architecture in ARCHITECTURES {
        check(&sample::model("hex:7", architecture).weights, &GAMES, 0.08, 0.03);
    }
}

#[test]
fn the_largest_board_is_evaluated() {
    check(&sample::model("hex:7", "1x32").weights, &["hex:26"], 0.08, 0.03);
}

#[test]
fn the_worst_weights_do_not_overflow_sixteen_bits() {
    let patterns: [fn(usize) -> f32; 6] = [
        |_| 1.0,
        |_| -1.0,
        // One 16-bit sum gets all the positive weights, and the other all the negative ones.
        |input| if input % 4 < 2 { 1.0 } else { -1.0 },
        // Few enough weights that each could have all eight bits, were it not for their sum.
        |input| f32::from(input % 16 < 2),
        |input| f32::from(input % 4 == 0),
        // Four weights in a group of sixteen, which rounding takes over the limit of their sum.
        |input| f32::from(input % 16 < 6 && input % 4 < 2),
    ];
    for architecture in ["1x16", "1x32", "1x48", "1x64"] {
        for pattern in patterns {
            // Every activation is the same, so each is quantised to the largest byte. The biases
            // keep the sums above zero, where the rectifiers cannot hide an overflow.
            let mut weights = Weights::zeros(architecture.parse().unwrap());
            weights["stem.bias"].fill(1.0);
            let inputs = TAPS.len() * weights.architecture.channels;
            let total: f32 = (0..inputs).map(|i| pattern(i).abs()).sum();
            for layer in ["blocks.0.first", "blocks.0.second"] {
                let numbers = weights[&format!("{layer}.weight")].iter_mut();
                numbers.enumerate().for_each(|(i, weight)| *weight = pattern(i) / total);
                weights[&format!("{layer}.bias")].fill(2.0);
            }
            weights["policy.weight"][0] = 1.0;
            check(&weights, &["hex:5"], 0.12, 1e-6);
        }
    }
}

#[test]
fn an_answer_does_not_depend_on_the_rest_of_the_batch() {
    let weights = sample::model("hex:7", "3x32").weights;
    for kernel in Kernel::available() {
        let fresh = Native::new(&weights, kernel).unwrap();
        // In a batch of a rectangle, the two players' views leave different squares empty.
        for game in ["hex:5", "hex:3x6", "y:6", "cylinder:4x5"] {
            let batch = batch(game, 8);
            let mut alone = Answers { logits: Vec::new(), values: Vec::new() };
            for input in batch.inputs.chunks(batch.grid.area()) {
                let single = Batch { inputs: input.to_vec(), ..Batch::new(batch.grid) };
                let answers = Answers::of(&mut fresh.clone(), &single);
                alone.logits.extend(answers.logits);
                alone.values.extend(answers.values);
            }
            let together = Answers::of(&mut fresh.clone(), &batch);
            assert_eq!(together.bits(), alone.bits(), "{kernel} on {game}");
        }
    }
}

#[test]
fn a_network_of_zeros_answers_zeros() {
    check(&Weights::zeros("3x16".parse().unwrap()), &["y:4"], f32::MIN_POSITIVE, f32::MIN_POSITIVE);
}

#[test]
fn a_kernel_is_chosen_by_its_printed_name_or_refused() {
    let available = Kernel::available();
    assert_eq!(Kernel::Auto.resolve().unwrap(), available[0]);
    use Kernel::*;
    for kernel in [Vnni, Avx512, AvxVnni, Avx2, NeonDot, Neon, Portable] {
        assert_eq!(serde_json::from_value::<Kernel>(kernel.to_string().into()).unwrap(), kernel);
        assert_eq!(kernel.resolve().ok(), available.contains(&kernel).then_some(kernel));
    }
}

#[test]
fn nets_that_are_several_tiles_wide_agree_too() {
    for architecture in ["1x80", "1x96", "1x128", "1x144"] {
        let weights = sample::model("hex:7", architecture).weights;
        check(&weights, &["hex:5", "cylinder:4x7"], 0.08, 0.03);
    }
}
