//! Each kind of layer, and whole networks.

use super::*;

fn norm(width: usize) -> Layer {
    Layer::LayerNorm {
        weight: numbers(width, 1.5),
        bias: numbers(width, -0.5),
        epsilon: 1e-5,
    }
}

fn deep() -> [Layer; 11] {
    use Activation::*;
    [
        Layer::Affine {
            weight: numbers(37, 2.0),
            bias: numbers(37, -1.0),
        },
        dense(37, 150),
        Layer::Activation(Relu),
        Layer::Activation(Tanh),
        dense(150, 33),
        norm(33),
        Layer::Activation(Gelu),
        dense(33, 20),
        dense(20, 10),
        Layer::LeakyRelu { slope: 0.2 },
        Layer::LogSoftmax,
    ]
}

#[test]
fn a_deep_network_matches_the_host_for_any_count_of_rows() -> Result {
    let device = Device::best()?;
    for rows in [0, 1, 131] {
        assert_matches_host(&device, 37, &deep(), &numbers(rows * 37, 1.0), 1e-5);
    }
    Ok(())
}

#[test]
fn a_row_has_the_same_bits_in_any_batch() -> Result {
    let (mut network, inputs) = (
        Network::new(&Device::best()?, 37, &deep())?,
        numbers(50 * 37, 1.0),
    );
    let last = network.infer(&inputs[49 * 37..])?;
    let whole = network.infer(&inputs)?;
    network.set_batch(21.try_into().unwrap());
    assert!(network.infer(&inputs)? == whole && whole[49 * 10..] == last);
    Ok(())
}

#[test]
fn activations_match_the_host_out_to_the_extremes() -> Result {
    use Activation::*;
    let (device, mut inputs) = (Device::best()?, numbers(500, 8.0));
    inputs.extend(
        [0.0, 1e-30, 20.0, 89.0, 200.0, 1e30]
            .iter()
            .flat_map(|&x| [x, -x]),
    );
    for activation in [
        Identity, Relu, Gelu, GeluTanh, Silu, Sigmoid, Tanh, Elu, Softplus,
    ] {
        // The host's series leaves a rounding error, which -1e30 would multiply.
        let inputs = &inputs[..inputs.len() - usize::from(activation == Gelu)];
        assert_matches_host(&device, 1, &[Layer::Activation(activation)], inputs, 1e-6);
    }
    Ok(())
}

#[test]
fn softmax_and_layer_norm_hold_for_any_width_and_offset() -> Result {
    let device = Device::best()?;
    for width in [1, 2, 31, 32, 33, 700] {
        // The last case gives rows whose elements are all equal.
        for (size, offset) in [(3.0, 0.0), (300.0, 0.0), (1.0, 1e4), (0.0, -777.7)] {
            let inputs: Vec<_> = numbers(9 * width, size)
                .iter()
                .map(|x| x + offset)
                .collect();
            for layer in [Layer::Softmax, Layer::LogSoftmax, norm(width)] {
                assert_matches_host(&device, width, &[layer], &inputs, 2e-6);
            }
        }
    }
    Ok(())
}

#[test]
fn an_overflow_is_named_though_an_activation_hides_it() -> Result {
    let (device, tanh) = (Device::best()?, Layer::Activation(Activation::Tanh));
    let huge = Layer::Dense {
        weight: vec![1e30, 0.0, 0.0, 1.0],
        bias: vec![0.0; 2],
    };
    for (layers, bad, layer) in [
        (
            [Layer::LeakyRelu { slope: 0.5 }, huge, tanh.clone()],
            1e10,
            1,
        ),
        (
            [Layer::LeakyRelu { slope: 0.5 }, norm(2), tanh.clone()],
            1e25,
            1,
        ),
        (
            [Layer::Activation(Activation::Relu), norm(2), tanh],
            f32::NAN,
            0,
        ),
    ] {
        let (mut network, mut inputs) = (Network::new(&device, 2, &layers)?, vec![1.0; 2 * 12]);
        network.set_batch(5.try_into().unwrap());
        (inputs[2 * 7], inputs[2 * 11]) = (bad, bad);
        let message = network.infer(&inputs).unwrap_err().to_string();
        assert_eq!(message, format!("row 7 is not finite in layer {layer}"));
        assert_eq!(network.infer(&inputs[..4])?.len(), 4);
    }
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused() -> Result {
    let device = Device::best()?;
    let bias = |bias: Vec<f32>| Layer::Dense {
        weight: vec![0.0; 3],
        bias,
    };
    for (layers, expected) in [
        (
            vec![dense(3, 4), dense(5, 2)],
            "layer 1 has 10 numbers in its weight, but needs 8",
        ),
        (
            vec![norm(4)],
            "layer 0 has 4 numbers in its weight, but needs 3",
        ),
        (
            vec![bias(vec![])],
            "layer 0 has 0 numbers in its bias, but needs 1",
        ),
        (vec![bias(vec![f32::NAN])], "layer 0 has NaN in its bias"),
    ] {
        assert_eq!(
            Network::new(&device, 3, &layers).unwrap_err().to_string(),
            expected
        );
    }
    assert!(matches!(
        Network::new(&device, 0, &[]),
        Err(Error::Size { .. })
    ));
    let mut network = Network::new(&device, 3, &[dense(3, 2)])?;
    assert!(matches!(
        network.infer(&[0.0; 7]),
        Err(Error::Rows { what: "inputs", .. })
    ));
    let short = network.forward(&device.zeros(6)?, &mut device.zeros(3)?);
    assert!(matches!(
        short,
        Err(Error::Rows {
            what: "outputs",
            ..
        })
    ));
    Ok(())
}
