//! Safetensors files, and the descriptions that go with them.

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use warpsmith_kernels::neural_compute::Weights;

use super::*;

/// Each tensor holds 1, 2, 3 and so on.
fn file(tensors: &[(&str, &[usize])]) -> Vec<u8> {
    let bytes: Vec<_> = (1..100).flat_map(|i| (i as f32).to_le_bytes()).collect();
    let view = |&(name, shape): &(&'_ str, &[usize])| {
        let bytes = &bytes[..4 * shape.iter().product::<usize>()];
        (
            name.to_owned(),
            TensorView::new(Dtype::F32, shape.into(), bytes).unwrap(),
        )
    };
    safetensors::serialize(tensors.iter().map(view), None).unwrap()
}

/// The layers of a model that is one dense layer with two inputs.
fn lone(dtype: Dtype, bytes: &[u8]) -> Result<Vec<Layer>> {
    let tensor = TensorView::new(dtype, vec![1, 2], bytes).unwrap();
    let file = safetensors::serialize([("weight", tensor)], None).unwrap();
    let weights = Weights::parse(&file)?;
    weights.layers(&weights.describe(None)?)
}

#[test]
fn each_type_of_float_is_read() -> Result {
    for (dtype, bytes) in [
        (Dtype::F16, vec![0x00, 0x3e, 0x00, 0xb4]),
        (Dtype::BF16, vec![0xc0, 0x3f, 0x80, 0xbe]),
        (Dtype::F32, [1.5, -0.25].map(f32::to_le_bytes).concat()),
        (Dtype::F64, [1.5, -0.25].map(f64::to_le_bytes).concat()),
    ] {
        assert_eq!(
            lone(dtype, &bytes)?,
            [Layer::Dense {
                weight: vec![1.5, -0.25],
                bias: vec![0.0]
            }]
        );
    }
    let message = |dtype, bytes: &[u8]| lone(dtype, bytes).unwrap_err().to_string();
    assert!(message(Dtype::I8, &[1, 2]).contains("`weight` is I8"));
    assert!(message(Dtype::F16, &[0, 0, 0, 0x7c]).contains("inf as element 1"));
    assert!(
        message(Dtype::F64, &[1e300, 0.0].map(f64::to_le_bytes).concat())
            .contains("inf as element 0")
    );
    Ok(())
}

const MODEL: [(&str, &[usize]); 10] = [
    ("in.weight", &[2, 3]),
    ("in.bias", &[2]),
    ("bn.weight", &[2]),
    ("bn.bias", &[2]),
    ("bn.running_mean", &[2]),
    ("bn.running_var", &[2]),
    ("bn.num_batches_tracked", &[]),
    ("ln.weight", &[2]),
    ("ln.bias", &[2]),
    ("out.weight", &[1, 2]),
];

#[test]
fn a_description_makes_pytorchs_layers() -> Result {
    let file = file(&MODEL);
    let description =
        "in, batch_norm:bn:2, leaky_relu:0.2, layer_norm:ln, ReLU, layer_norm::0.5, linear:out";
    let (pair, root) = (|| vec![1.0, 2.0], 3f32.sqrt().recip());
    let expected = [
        Layer::Dense {
            weight: vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
            bias: pair(),
        },
        Layer::Affine {
            weight: vec![root, 1.0],
            bias: vec![1.0 - root, 0.0],
        },
        Layer::LeakyRelu { slope: 0.2 },
        Layer::LayerNorm {
            weight: pair(),
            bias: pair(),
            epsilon: 1e-5,
        },
        Layer::Activation(Activation::Relu),
        Layer::LayerNorm {
            weight: vec![1.0; 2],
            bias: vec![0.0; 2],
            epsilon: 0.5,
        },
        Layer::Dense {
            weight: pair(),
            bias: vec![0.0],
        },
    ];
    assert_eq!(Weights::parse(&file)?.layers(description)?, expected);
    Ok(())
}

#[test]
fn a_description_that_does_not_suit_the_file_is_refused() -> Result {
    let file = file(&MODEL);
    let weights = Weights::parse(&file)?;
    for (description, expected) in [
        ("in,batch_norm:bn,out", "no layer uses ln.bias, ln.weight"),
        (
            "out,in",
            "the layer `in` takes rows of 3, but the one before it gives 1",
        ),
        ("in,rellu", "the layer `rellu` is none of relu, "),
        ("in,,out", "the layer `` is none of relu, "),
        ("in,ln", "the tensor `ln.weight` has one axis"),
        (
            "in,layer_norm:bn",
            "the tensor `bn.num_batches_tracked` has no place",
        ),
        (
            "in,batch_norm:ln",
            "the tensor `ln.running_mean` is not in the file",
        ),
        (
            "layer_norm:in",
            "the tensor `in.weight` has the shape [2, 3]",
        ),
        (
            "in,layer_norm:ln:-1",
            "the layer `layer_norm:ln:-1` has `-1` where",
        ),
    ] {
        let message = weights.layers(description).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{description}: {message}");
    }
    assert_eq!(
        weights.some_layers("in,batch_norm:bn,out")?.1,
        ["ln.bias", "ln.weight"]
    );
    for bytes in [
        &file[..file.len() - 1],
        b"PK\x03\x04 a file of torch.save",
        b"",
    ] {
        assert!(matches!(Weights::parse(bytes), Err(Error::Format(_))));
    }
    Ok(())
}

#[test]
fn only_numbered_dense_layers_describe_themselves() {
    let describe = |names: &[&str], between| {
        let shape = |name: &str| {
            if name.contains("norm") {
                &[2][..]
            } else {
                &[2, 2]
            }
        };
        let file = file(
            &names
                .iter()
                .map(|&name| (name, shape(name)))
                .collect::<Vec<_>>(),
        );
        let description = Weights::parse(&file).unwrap().describe(between);
        description.unwrap_or_else(|error| error.to_string())
    };
    let numbered = ["net.10.weight", "net.2.weight", "net.0.weight"];
    assert_eq!(
        describe(&numbered, Some("tanh")),
        "net.0,tanh,net.2,tanh,net.10"
    );
    for (names, between, unknown) in [
        (&numbered[..], None, "what activation"),
        (
            &["hidden.weight", "first.weight"],
            Some("relu"),
            "the order",
        ),
        (
            &["fc1.weight", "norm1.weight"],
            Some("relu"),
            "what its layers are",
        ),
        (
            &["fc1.weight"],
            Some("sigmoid"),
            "where the activation goes",
        ),
    ] {
        let message = describe(names, between);
        assert!(
            message.starts_with(&format!("the file does not tell {unknown}")),
            "{message}"
        );
        assert!(message.contains("weight [2, 2]"), "{message}");
    }
}
