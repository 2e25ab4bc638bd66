//! Functions that panic with formatted messages. The tests call each on the host too, and compare the text.

use core::fmt::{self, Display, Formatter};
use core::hint::black_box;

use warpsmith::prelude::*;

/// A module with `fail`, which runs the case with the number `how`, and `in_kernel`, which calls that.
macro_rules! cases {
    ($(mod $name:ident($n:pat, $x:pat, $bytes:pat) { $($case:expr;)* })*) => {$(
        pub mod $name {
            use super::*;

            pub const CASES: &[&str] = &[$(stringify!($case)),*];

            #[inline(always)]
            #[allow(clippy::diverging_sub_expression, reason = "most cases always panic")]
            #[allow(clippy::expect_fun_call, reason = "that gives `expect` a string which is no literal")]
            pub fn fail(how: usize, $n: i64, $x: f64, $bytes: &[u8]) {
                let mut numbers = 0..;
                $(if numbers.next() == Some(how) {
                    let _ = $case;
                })*
            }

            #[kernel(fma = false)]
            pub fn in_kernel(how: usize, n: i64, x: f64, bytes: &[u8]) {
                fail(how, n, x, bytes);
            }
        }
    )*};
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    x: f32,
    id: u16,
}

#[derive(Debug, PartialEq)]
pub struct Wide {
    a: u8,
    b: i16,
    c: bool,
    d: char,
    e: [u8; 2],
    f: (),
}

#[derive(Debug, PartialEq)]
pub enum Shape {
    Empty,
    Circle(f64),
    Line { from: Point, closed: bool },
    Maybe(Option<u8>),
}

#[derive(Debug)]
pub enum Side {
    Left,
    Middle,
    Right,
}

/// Its `Display` has a loop, which only the device can run.
pub struct Stars(pub usize);

impl Display for Stars {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        (0..self.0).try_for_each(|i| write!(f, "é{i}"))
    }
}

fn point(n: i64, x: f64) -> Point {
    Point {
        x: x as f32,
        id: n as u16,
    }
}

#[inline(always)]
fn shape(n: i64, x: f64) -> Shape {
    match n & 7 {
        0 => Shape::Empty,
        1 => Shape::Circle(x),
        2 | 3 => Shape::Line {
            from: point(n, x),
            closed: n & 1 == 0,
        },
        4 => Shape::Maybe(None),
        _ => Shape::Maybe(Some(n as u8)),
    }
}

fn side(n: i64) -> Side {
    match n & 3 {
        0 => Side::Left,
        1 => Side::Middle,
        _ => Side::Right,
    }
}

fn letter(n: i64) -> char {
    char::from_u32(n as u32 & 0xfff).unwrap_or('\n')
}

fn word(n: i64) -> &'static str {
    if n & 1 == 0 { "größe" } else { "a \"b\"\n" }
}

/// A helper that only panics. The compiler must follow the call to find the message and its arguments.
fn cold_failure(what: &str, n: i64) -> ! {
    panic!("{what} went wrong at {n}")
}

cases! {
    mod numbers(n, x, _) {
        panic!("{} {} {} {} {}", n as u8, n as u16, n as u32, n as u64, n as usize);
        panic!("{:?} {:?} {:?} {n:?} {:?}", n as i8, n as i16, n as i32, n as isize);
        panic!("{0} {0:#x} {1} {1:e}", i128::from(n) << 60, (n as u128).rotate_left(7));
        panic!("{0:x} {0:#X} {0:#b} {0:o} {0:e} {0:.1E} {0:x?} {0:#06X?}", n as i16);
        panic!("{n:8}|{n:<8}|{n:^8}|{n:>+8}|{n:08}|{n:é^+#12x}|{n:*<+09}|{n:-}");
        panic!("{x} {x:?} {x:e} {x:E} {0} {0:?} {0:e}", x as f32);
        panic!("{x:9.2}|{x:<+9.0}|{x:_^12?}|{x:010.3}|{x:+#.1e}|{x:x?}");
        panic!("{x:0$.1$}|{n:>2$}|{3:.1$}", n as usize & 31, n as usize & 3, 7, x as f32);
        panic!("{1} {0} {1:?} {{}} {0:5}", n > 0, n as u8);
        panic!("{0} {0:?} {0:>4} {0:4?} {0:04} {1:^7.2} {2:5?}", letter(n), n < 0, ());
        panic!("{} {:?} {:5}", &&n, &mut (x as f32), &&&(n as u8));
    }

    mod sequences(n, x, bytes) {
        panic!("{0} {0:?} {0:>9} {0:-^9?} {1:.2} {1:>9.3?}", word(n), "é\tbc");
        panic!("{}", word(n));
        cold_failure(word(n), n);
        panic!("{:?} {:5.1?} {:?}", [n as u32, 7], [x, -x], [n as u8; 0]);
        panic!("{0:#x?} {1:?}", [[n as i8, 1], [2, 3]], [i128::from(n), -1]);
        panic!("{:?}", [word(n), "x"]);
        panic!("{bytes:?}");
        panic!("{:02x?} and {:#?} {n}", &bytes[1..n as usize & 7 | 1], &bytes[..2]);
        panic!("{:?} {bytes:?} {bytes:?} {bytes:?} {}", bytes.first_chunk::<40>().unwrap(), word(n));
        panic!("{:é<1$}", "", n as usize & 0xfff);
        panic!("{:>9}|{:4}", format_args!("{n:3}{x}"), format_args!("{}", word(n)));
        panic!("a piece of text of more than 127 bytes has its length in two bytes, and so this one goes on and on for \
                a little longer than it has anything to say: {n}");
    }

    mod derived(n, x, _) {
        panic!("{0:?} {0:#?} {0:6.1?}", point(n, x));
        panic!("{:?}", Wide { a: n as u8, b: n as i16, c: n > 2, d: letter(n), e: [1, n as u8], f: () });
        panic!("{0:?} {0:#x?}", shape(n, x));
        panic!("{:?} {:9?}", side(n), side(n >> 1));
        panic!("{:?} {:#?} {:?}", (n, x), (n as u8,), Vector([n as i32, 2]));
        panic!("{:?} {:?}", n.checked_mul(1 << 60), char::from_u32(n as u32));
        panic!("{:?}", if n & 1 == 0 { Ok(x) } else { Err((n as u8, true)) });
    }

    mod assertions(n, x, bytes) {
        assert!(x > 1.0, "x is {x}");
        assert_eq!(n, 3);
        assert_ne!(n as u8 & 1, 1, "odd at {x:.1}");
        assert_eq!([n as u32, 1], [2, 1], "a fixed note");
        assert_eq!(bytes[..2], bytes[n as usize & 3..][..2]);
        assert_eq!(shape(n, x), Shape::Empty);
        assert_eq!(word(n), "größe");
        unreachable!("{n} is odd");
        todo!("soon");
        unimplemented!("{x:?}");
    }

    mod of_core(n, x, bytes) {
        1f32.clamp(x as f32, 2.0);
        0.clamp(n, 2);
        [0; 3].copy_from_slice(&bytes[..n as usize & 3]);
        u8::try_from(n).unwrap();
        <[u8; 2]>::try_from(&bytes[..n as usize & 3]).expect("two bytes");
        char::try_from(n as u32).expect(word(n));
        word(n).parse::<u8>().unwrap();
        u8::try_from(n).unwrap_err();
    }

    mod on_the_device(n, x, bytes) {
        panic!("{x} {}", Stars(n as usize & 0x3ff));
        assert_eq!(bytes.get(n as usize), Some(&9));
        panic!("{:.2} {:>1$}", word(n), n as usize & 15);
        panic!("{:?}", black_box(&n as &dyn fmt::Debug));
        panic!("{:?}", [point(n, x); 2]);
    }
}

/// Every thread comes to the same panic, with values of its own.
#[kernel]
pub fn in_every_thread(values: &[[u32; 2]], sums: Out<u32>) {
    for (i, sum) in sums.owned() {
        let pair = values[i];
        assert_eq!(pair, [0, 0], "at {i}");
        *sum = pair[0] + pair[1];
    }
}
