use hepcl::Context;
use hepcl::lattice::{Complex, SiteOrder, VectorFile};
use serde_json::json;

use crate::Shell;

/// Two vectors on two sites along x, with 2 spins and 2 colours.
const SHAPE: &str = "(2, 1, 1, 1, 2, 2, 2)";
const INPUT: [f32; 16] = [3., 4., 0., 2., 1., 0., 5., 0., 1., 0., 7., 1., 2., 0., 1., -3.];
const OUTPUT: [f32; 16] = [0.6, 0.8, 0., 1., 1., 0., 1., 0., 0.8, -0.6, 1., 0., 0., 0., 0., -1.];

pub fn npy(kind: &str, order: &str, shape: &str, values: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let text = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': {shape}}}\n");
    [b"\x93NUMPY\x01\0", &[text.len() as u8, 0][..], text.as_bytes(), &Vec::from_iter(values)]
        .concat()
}

fn plain(values: [f32; 16]) -> Vec<u8> {
    npy("<c8", "False", SHAPE, values.iter().flat_map(|re| [re.to_le_bytes(), [0; 4]].concat()))
}

#[test]
fn every_byte_and_memory_order_gives_the_known_result() {
    let shell = Shell::new();
    let reversed = (0..16u8).map(|index| INPUT[usize::from(index.reverse_bits() >> 4)]);
    let turned = reversed.flat_map(|re| [re.to_be_bytes(), [0; 4]].concat());
    shell.write("plain.npy", plain(INPUT)).write("turned.npy", npy(">c8", "True", SHAPE, turned));
    for (file, device) in [("plain", "auto"), ("turned", "auto"), ("plain", "0")] {
        let found =
            shell.json(&format!("ortho {file}.npy --block 1,1,1,1 --output q --device {device}"));
        assert_eq!([&found["blocks"], &found["deficient_blocks"]], [&json!(4), &json!(1)]);
        assert!(found["max_error"].as_f64().unwrap() < 1e-6);
        let file = VectorFile::open(shell.path("q")).unwrap();
        let vectors = file.load::<f32>(&Context::open("host").unwrap()).unwrap();
        let numbers = vectors.iter().flat_map(|v| v.export(SiteOrder::Lexicographic).unwrap());
        assert_eq!(
            numbers.zip(OUTPUT).filter(|(a, b)| (a - Complex::from(b)).norm() < 1e-6).count(),
            16
        );
    }
}

#[test]
fn bad_input_leaves_no_output() {
    let (shell, good) = (Shell::new(), plain(INPUT));
    let run = |file: &[u8], block, cause| {
        shell.write("in", file).fails(&format!("ortho in --block {block} --output q"), cause);
    };
    run(&good, "3,1,1,1", "along x");
    run(&good[..good.len() - 1], "1,1,1,1", "truncated");
    run(b"text", "1,1,1,1", "not a .npy file");
    run(&plain([f32::NAN; 16]), "1,1,1,1", "vector 0 has NaN");
    run(&npy("<f8", "False", SHAPE, [0; 128]), "1,1,1,1", "not complex64");
    run(&npy("<c8", "False", "(4, 4)", [0; 128]), "1,1,1,1", "not (vector, t");
    shell.fails("ortho in --block 1,1,1,1 --output in", "also the input");
    assert!(!shell.path("q").exists());
}
