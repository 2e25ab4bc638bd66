//! The `mlp` program, as a user runs it.

use std::fs;
use std::process::Output;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use tempfile::{TempDir, tempdir};

use crate::program::{self, error, files, pixels, report};

/// A folder with the weights of (|a - b| + 1, 2 max(c, 0)), given a rectifier between the layers.
fn folder() -> TempDir {
    let tensors: [(_, &[usize], &[f32]); 3] = [
        (
            "0.weight",
            &[3, 3],
            &[1.0, -1.0, 0.0, -1.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        ),
        ("2.weight", &[2, 3], &[1.0, 1.0, 0.0, 0.0, 0.0, 2.0]),
        ("2.bias", &[2], &[1.0, 0.0]),
    ];
    let bytes = tensors.map(|(.., numbers)| {
        numbers
            .iter()
            .flat_map(|x| x.to_le_bytes())
            .collect::<Vec<_>>()
    });
    let views = (tensors.iter().zip(&bytes)).map(|((name, shape, _), bytes)| {
        (
            name,
            TensorView::new(Dtype::F32, shape.to_vec(), bytes).unwrap(),
        )
    });
    let folder = tempdir().unwrap();
    fs::write(
        folder.path().join("net.safetensors"),
        safetensors::serialize(views, None).unwrap(),
    )
    .unwrap();
    folder
}

fn mlp(folder: &TempDir, name: &str, input: impl AsRef<[u8]>, arguments: &str) -> Output {
    fs::write(folder.path().join(name), input).unwrap();
    let line = format!("mlp --json --weights net.safetensors --input {name} {arguments}");
    program::run(folder.path(), line.trim_end())
}

fn npy(dtype: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': {shape}, }}");
    [
        b"\x93NUMPY\x01\x00\x76\x00",
        format!("{header:117}\n").as_bytes(),
        data,
    ]
    .concat()
}

#[test]
fn the_spirals_are_told_apart_and_drawn() {
    let folder = tempdir().unwrap();
    let report = report(program::run(
        folder.path(),
        "mlp --points 240 --map 16 --json",
    ));
    assert!(report["accuracy"].as_f64().unwrap() > 0.97, "{report}");
    assert!(
        report["inferences_per_second"].as_f64().unwrap() > 0.0,
        "{report}"
    );
    assert_eq!(files(folder.path()), ["mlp.csv", "mlp.png"]);
    let table = fs::read_to_string(folder.path().join("mlp.csv")).unwrap();
    assert!(table.starts_with("x,y,spiral,output_0,output_1,output_2,largest\n"));
    assert_eq!(table.lines().count(), 241);
    let pixels = pixels(&folder.path().join("mlp.png"));
    assert!(
        colorous::CATEGORY10[..3]
            .iter()
            .all(|colour| pixels.contains(&colour.into_array()))
    );
}

#[test]
fn rows_in_any_form_give_the_same_results() {
    let folder = folder();
    let doubles = [5.0, 2.0, 1.0, 1.0, 2.0, 4.0]
        .map(f64::to_be_bytes)
        .concat();
    for (name, input) in [
        (
            "in.csv",
            "\u{feff}My rows\r\n\r\na;b;c\r\n5,5;2,5;1\r\n1;2;4\r\n".into(),
        ),
        (
            "in.txt",
            "5.0e+00 2.0e+00 1.0e+00\n1.0e+00 2.0e+00 4.0e+00\n".into(),
        ),
        ("in.npy", npy(">f8", "False", "(2, 3)", &doubles)),
        (
            "in.npy",
            npy("|u1", "True", "(2, 1, 3)", &[5, 1, 2, 2, 1, 4]),
        ),
    ] {
        report(mlp(&folder, name, &input, "--activation relu"));
        let table = fs::read_to_string(folder.path().join("mlp.csv")).unwrap();
        assert_eq!(
            table, "output_0,output_1,largest\n4.0,2.0,0\n2.0,8.0,1\n",
            "{input:?}"
        );
    }
    // The largest result is in the lower right quarter, and one of the least in the lower left.
    let pixels = pixels(&folder.path().join("mlp.png"));
    let ends = [0.0, 1.0].map(|share| colorous::VIRIDIS.eval_continuous(share).into_array());
    assert_eq!([pixels[500 * 720], pixels[500 * 720 + 700]], ends);
}

#[test]
fn a_long_file_keeps_its_order() {
    let folder = folder();
    let input: String = (0..1500).map(|i| format!("{i},0,0\n")).collect();
    report(mlp(&folder, "in.csv", input, "--activation relu"));
    let table = fs::read_to_string(folder.path().join("mlp.csv")).unwrap();
    assert!(
        table
            .lines()
            .skip(1)
            .eq((1..=1500).map(|i| format!("{i}.0,0.0,0")))
    );
}

#[test]
fn named_columns_are_the_inputs_and_the_others_are_kept() {
    let (folder, input) = (folder(), "Id,C,largest,B,A\n\"007, Bond\",1,yes,2,5\n");
    report(mlp(
        &folder,
        "in.csv",
        input,
        "--layers 0,relu,2 --columns a,b,c",
    ));
    let table = fs::read_to_string(folder.path().join("mlp.csv")).unwrap();
    assert_eq!(
        table,
        "Id,input_largest,output_0,output_1,largest\n\"007, Bond\",yes,4.0,2.0,0\n"
    );

    report(mlp(
        &folder,
        "in.csv",
        input,
        "--layers 0 --allow-unused --columns a,b,c --output out.npy",
    ));
    let bytes = fs::read(folder.path().join("out.npy")).unwrap();
    let array = npyz::NpyFile::new(&bytes[..]).unwrap();
    assert_eq!(array.shape(), [1, 3]);
    assert_eq!(array.into_vec::<f32>().unwrap(), [3.0, -3.0, 1.0]);
}

#[test]
fn bad_input_is_explained_and_no_file_is_touched() {
    let (folder, good, relu) = (folder(), "a,b,c\n1,2,3\n", "--activation relu");
    fs::write(folder.path().join("mlp.csv"), "precious").unwrap();
    for (input, arguments, expected) in [
        (good, "", "short for --layers 0,relu,2"),
        (
            good,
            "--layers 0,relu",
            "no layer uses 2.bias, 2.weight; add to --layers",
        ),
        (good, "--activation swish", "the layer `swish` is none of"),
        (
            good,
            "--activation relu --columns a,b",
            "--columns names 2, but the network takes 3",
        ),
        (
            good,
            "--activation relu --columns a,b,d",
            "line 1: the header has no column `d`",
        ),
        (
            good,
            "--activation relu --output in.csv",
            "the output would overwrite in.csv",
        ),
        (
            "a,b,c,label\n1,2,3,4\n",
            relu,
            "there are 4 columns, but the network takes 3",
        ),
        (",a,b\n0,1,2\n", relu, "the first column has no name"),
        (
            "a,b,c\n1,2,3\n1,,3\n",
            relu,
            "in.csv: line 3, column `b`: the cell is empty",
        ),
        (
            "a,b,c\n1,2,1e39\n",
            relu,
            "line 2, column `c`: 1e39 is not a finite f32",
        ),
        (
            "a,b,c\n1,2,3\n\n1,2,3e38\n",
            relu,
            "line 4 of the input: its numbers overflow f32 in layer 3 of 3, `2`",
        ),
    ] {
        let message = error(mlp(&folder, "in.csv", input, arguments));
        assert!(message.contains(expected), "{message}");
    }
    for (input, expected) in [
        (
            npy("|u1", "False", "(3, 2)", &[0; 6]),
            "its shape is [3, 2], but the network takes rows of 3",
        ),
        (
            npy("|u1", "False", "(2, 3)", &[0; 5]),
            "its 5 bytes are not",
        ),
        (npy("|u1", "False", "(0, 3)", &[]), "there are no rows"),
        (
            npy("<c8", "False", "(3,)", &[0; 24]),
            "must be real numbers",
        ),
        (
            npy("<f2", "False", "(3,)", &[0, 0, 0, 0x7e, 0, 0]),
            "row 0, column 1: NaN",
        ),
        (good.into(), "it is not a file that `numpy.save` writes"),
    ] {
        let message = error(mlp(&folder, "in.npy", input, relu));
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(
        files(folder.path()),
        ["in.csv", "in.npy", "mlp.csv", "net.safetensors"]
    );
    assert_eq!(
        fs::read(folder.path().join("mlp.csv")).unwrap(),
        b"precious"
    );
}
