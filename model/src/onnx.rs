//! The network as an ONNX graph, for any board size of the model's kind of game.

mod proto;

use anyhow::Result;
use prost::Message;

use crate::encoding::PLANES;
use crate::{Layer, Model, TAPS};
use proto::{
    AttributeProto, Dimension, GraphProto, ModelProto, NodeProto, OperatorSetIdProto,
    StringStringEntryProto, TensorProto, TensorShapeProto, TensorType, TypeProto, ValueInfoProto,
    attribute_type, data_type,
};

/// The oldest operator set in which ONNX Runtime can quantise per channel.
const OPSET: i64 = 13;
/// The file format that came with that operator set.
const IR_VERSION: i64 = 7;
const CHANNEL_AXIS: i64 = 1;
const COLUMN_AXIS: i64 = 3;

impl Model {
    /// The contents of an ONNX file.
    ///
    /// The input `board` is f32 `[batch, planes, rows, columns]`, with the planes of
    /// [`encoding`](crate::encoding). It is unpadded: a rectangular Hex board is given as the
    /// mover's own rectangle, not in the square of its [`Grid`](hexzero_games::Grid). The outputs
    /// are `policy`, logits `[batch, rows, columns]`, and `value`, `[batch]`. The logits of
    /// occupied squares, and of those with no cell, mean nothing.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let entry = |(key, value)| StringStringEntryProto { key, value };
        let model = ModelProto {
            ir_version: IR_VERSION,
            producer_name: "hexzero".to_owned(),
            producer_version: env!("CARGO_PKG_VERSION").to_owned(),
            graph: Some(graph(self)),
            opset_import: vec![OperatorSetIdProto { version: OPSET }],
            metadata_props: self
                .metadata()?
                .into_iter()
                .chain(self.interface())
                .map(entry)
                .collect(),
        };
        Ok(model.encode_to_vec())
    }

    /// What `docs/onnx.md` says of the input and the outputs.
    fn interface(&self) -> [(String, String); 5] {
        let orientation = match self.game.layout().transposes_white {
            true => {
                "rows and columns are exchanged, in the input and the policy, when White is to move"
            }
            false => "the same for both players",
        };
        let entries = [
            (
                "input.board",
                "f32 [batch, 8, rows, columns]; each number is 0 or 1, and a1 is at [0, 0]",
            ),
            (
                "input.planes",
                "cell, own stone, opponent's stone, empty, own side, opponent's side, mover makes a loop, odd number of empty cells in a misere game",
            ),
            ("input.orientation", orientation),
            (
                "output.policy",
                "f32 [batch, rows, columns]; logits, which count only on empty cells",
            ),
            ("output.value", "f32 [batch]; from -1 to 1, for the player to move"),
        ];
        entries.map(|(key, value)| (key.to_owned(), value.to_owned()))
    }
}

fn graph(model: &Model) -> GraphProto {
    let weights = &model.weights;
    let mut g =
        Builder { graph: GraphProto::default(), wraps: model.game.layout().wraps, mask: None };
    if model.game.kind().has_holes() {
        let plane = g.slice("board", CHANNEL_AXIS, 0, 1);
        let share = g.node("GlobalAveragePool", &[&plane], &[]);
        g.mask = Some(Mask { plane, share });
    }

    let stem = g.convolve("stem", &weights.stem, "board");
    let mut x = g.rectify(&stem);
    for (i, block) in weights.blocks.iter().enumerate() {
        let first = g.convolve(&format!("blocks.{i}.first"), &block.first, &x);
        let inner = g.rectify(&first);
        let second = g.convolve(&format!("blocks.{i}.second"), &block.second, &inner);
        let mut sum = g.node("Add", &[&x, &second], &[]);
        if let Some(layer) = &block.pooled {
            let pooled = g.pool(&x);
            let term = g.linear(&format!("blocks.{i}.pooled"), layer, &pooled);
            sum = g.node("Add", &[&sum, &term], &[]);
        }
        x = g.rectify(&sum);
    }

    let logits = g.linear("policy", &weights.policy, &x);
    g.output("policy", &logits, &[CHANNEL_AXIS], &["batch", "rows", "columns"]);

    let pooled = g.pool(&x);
    let hidden = g.linear("hidden", &weights.hidden, &pooled);
    let hidden = g.node("Relu", &[&hidden], &[]);
    let value = g.linear("value", &weights.value, &hidden);
    let value = g.node("Tanh", &[&value], &[]);
    g.output("value", &value, &[1, 2, 3], &["batch"]);

    let planes = Dimension { dim_value: Some(PLANES as i64), dim_param: None };
    let board = value_info("board", vec![free("batch"), planes, free("rows"), free("columns")]);
    GraphProto { name: "hexzero".to_owned(), input: vec![board], ..g.graph }
}

/// The tensors that say which squares show cells.
struct Mask {
    /// 1 on a cell and 0 elsewhere.
    plane: String,
    /// The share of the squares that are cells.
    share: String,
}

/// A graph under construction. Its methods take and return the names of tensors.
struct Builder {
    graph: GraphProto,
    wraps: bool,
    mask: Option<Mask>,
}

impl Builder {
    fn node(&mut self, operator: &str, inputs: &[&str], attributes: &[AttributeProto]) -> String {
        let name = format!("{operator}_{}", self.graph.node.len());
        self.named_node(&name, operator, inputs, attributes);
        name
    }

    fn named_node(
        &mut self,
        name: &str,
        operator: &str,
        inputs: &[&str],
        attributes: &[AttributeProto],
    ) {
        self.graph.node.push(NodeProto {
            input: inputs.iter().map(|&input| input.to_owned()).collect(),
            output: vec![name.to_owned()],
            name: name.to_owned(),
            op_type: operator.to_owned(),
            attribute: attributes.to_vec(),
        });
    }

    /// Declares an output: `x` without some axes of length one.
    fn output(&mut self, name: &str, x: &str, dropped_axes: &[i64], shape: &[&str]) {
        let axes = self.integers(dropped_axes);
        self.named_node(name, "Squeeze", &[x, &axes], &[]);
        self.graph.output.push(value_info(name, shape.iter().map(|name| free(name)).collect()));
    }

    fn floats(&mut self, name: String, shape: &[usize], values: &[f32]) -> String {
        self.graph.initializer.push(TensorProto {
            dims: shape.iter().map(|&length| length as i64).collect(),
            data_type: data_type::FLOAT,
            name: name.clone(),
            raw_data: values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        });
        name
    }

    fn integers(&mut self, values: &[i64]) -> String {
        let name = format!("integers_{}", self.graph.initializer.len());
        self.graph.initializer.push(TensorProto {
            dims: vec![values.len() as i64],
            data_type: data_type::INT64,
            name: name.clone(),
            raw_data: values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        });
        name
    }

    fn slice(&mut self, x: &str, axis: i64, start: i64, end: i64) -> String {
        let [start, end, axis] = [start, end, axis].map(|value| self.integers(&[value]));
        self.node("Slice", &[x, &start, &end, &axis], &[])
    }

    /// A convolution over [`TAPS`], as a 3x3 one whose other two taps are zero.
    fn convolve(&mut self, name: &str, layer: &Layer, x: &str) -> String {
        let mut kernel = vec![0.0; layer.outputs * layer.inputs * 9];
        for (output, row) in layer.weight.chunks(TAPS.len() * layer.inputs).enumerate() {
            for ((down, across), weights) in TAPS.into_iter().zip(row.chunks(layer.inputs)) {
                let tap = (3 * (down + 1) + across + 1) as usize;
                for (input, &weight) in weights.iter().enumerate() {
                    kernel[(output * layer.inputs + input) * 9 + tap] = weight;
                }
            }
        }
        if !self.wraps {
            return self.conv(name, layer, x, &kernel, 3, [1, 1, 1, 1]);
        }
        // Pad cannot wrap before operator set 19.
        let last = self.slice(x, COLUMN_AXIS, -1, i64::MAX);
        let first = self.slice(x, COLUMN_AXIS, 0, 1);
        let wrapped = self.node("Concat", &[&last, x, &first], &[int("axis", COLUMN_AXIS)]);
        self.conv(name, layer, &wrapped, &kernel, 3, [1, 0, 1, 0])
    }

    /// A linear map of the channels, as a 1x1 convolution.
    fn linear(&mut self, name: &str, layer: &Layer, x: &str) -> String {
        self.conv(name, layer, x, &layer.weight, 1, [0; 4])
    }

    fn conv(
        &mut self,
        name: &str,
        layer: &Layer,
        x: &str,
        kernel: &[f32],
        side: usize,
        pads: [i64; 4],
    ) -> String {
        let shape = [layer.outputs, layer.inputs, side, side];
        let weight = self.floats(format!("{name}.weight"), &shape, kernel);
        let bias = self.floats(format!("{name}.bias"), &[layer.outputs], &layer.bias);
        let attributes = [ints("kernel_shape", &[side as i64; 2]), ints("pads", &pads)];
        self.node("Conv", &[x, &weight, &bias], &attributes)
    }

    /// The rectifier. It also zeroes the holes, which the next convolution reads.
    fn rectify(&mut self, x: &str) -> String {
        let rectified = self.node("Relu", &[x], &[]);
        match self.mask.as_ref().map(|mask| mask.plane.clone()) {
            Some(plane) => self.node("Mul", &[&rectified, &plane], &[]),
            None => rectified,
        }
    }

    /// The means and the maxima over the cells. `x` is rectified, so holes raise no maximum.
    fn pool(&mut self, x: &str) -> String {
        let mut mean = self.node("GlobalAveragePool", &[x], &[]);
        if let Some(share) = self.mask.as_ref().map(|mask| mask.share.clone()) {
            mean = self.node("Div", &[&mean, &share], &[]);
        }
        let max = self.node("GlobalMaxPool", &[x], &[]);
        self.node("Concat", &[&mean, &max], &[int("axis", CHANNEL_AXIS)])
    }
}

fn int(name: &str, value: i64) -> AttributeProto {
    AttributeProto {
        name: name.to_owned(),
        i: Some(value),
        ints: Vec::new(),
        r#type: attribute_type::INT,
    }
}

fn ints(name: &str, values: &[i64]) -> AttributeProto {
    AttributeProto {
        name: name.to_owned(),
        i: None,
        ints: values.to_vec(),
        r#type: attribute_type::INTS,
    }
}

fn free(name: &str) -> Dimension {
    Dimension { dim_value: None, dim_param: Some(name.to_owned()) }
}

fn value_info(name: &str, dim: Vec<Dimension>) -> ValueInfoProto {
    let tensor = TensorType { elem_type: data_type::FLOAT, shape: Some(TensorShapeProto { dim }) };
    ValueInfoProto { name: name.to_owned(), r#type: Some(TypeProto { tensor_type: Some(tensor) }) }
}
