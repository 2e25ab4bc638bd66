//! Functions that need stack space for different reasons, and the modules that call them.

/// How the kernel comes to the function `f`, and what `f` calls in turn.
#[derive(Clone, Copy)]
pub enum Reach {
    Recursion,
    MutualRecursion,
    /// The kernel calls `f` through a pointer, and `f` also calls through a pointer.
    Pointer,
    /// The kernel calls `f` directly, and `f` calls a recursive function.
    Folded,
}

/// The code of `f`, which has a pointer in `p`, a number in `n`, and its result in `o`.
pub struct Body {
    /// `CALL` stands for a call.
    code: String,
    /// The declarations of more parameters, with `#` for their names.
    parameters: Vec<String>,
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

impl Body {
    fn new(code: String) -> Self {
        let parameters = Vec::new();
        Self { code, parameters }
    }

    /// Values that are loaded before `middle`, and stored after it.
    fn live(count: usize, bits: usize, middle: &str) -> Self {
        let load = each(count, |i| {
            format!("ld.volatile.global.b{bits} r{bits}_{i}, [p+{}];\n", 8 * i)
        });
        let store = each(count, |i| {
            format!("st.volatile.global.b{bits} [p+{}], r{bits}_{i};\n", 8 * i)
        });
        Self::new(format!("{load}{middle}{store}"))
    }

    fn predicates(count: usize) -> Self {
        let set = each(count, |i| {
            format!("ld.volatile.global.b32 o, [p]; setp.eq.u32 q{i}, o, n;\n")
        });
        let test = each(count, |i| {
            format!("@q{i} st.volatile.global.b32 [p+{}], o;\n", 4 * i)
        });
        Self::new(format!("{set}CALL{test}"))
    }

    fn array(bytes: usize, align: usize) -> Self {
        Self::new(format!(
            ".local .b8 odd[3]; .local .align {align} .b8 array[{bytes}];
            cvta.local.u64 r64_0, odd; cvta.local.u64 r64_1, array; st.v2.b64 [p], {{r64_0, r64_1}}; CALL"
        ))
    }

    /// Parameters of `bytes` each, which are read after a call, at a computed index if `indexed`.
    fn arguments(count: usize, bytes: usize, indexed: bool) -> Self {
        let read = each(count, |i| match indexed {
            true => format!(
                "mov.b64 r64_0, a{i}; mad.wide.u32 r64_0, o, 4, r64_0; ld.local.b32 o, [r64_0];\n"
            ),
            false => each(bytes / 4, |w| {
                format!(
                    "ld.param.b32 r32_0, [a{i}+{}]; mad.lo.u32 o, o, o, r32_0;\n",
                    4 * w
                )
            }),
        });
        Self {
            code: format!("CALL{read}"),
            parameters: vec![format!(".param .align 4 .b8 #[{bytes}]"); count],
        }
    }

    /// The same products before and after a call, which `ptxas` computes only once.
    fn repeated(count: usize) -> Self {
        let products = |first: usize| {
            each(count, |i| {
                let (value, factor) = (first + i, 77 * i + 3);
                format!(
                    "mad.lo.u32 r32_{value}, n, {factor}, n; st.volatile.global.b32 [p], r32_{value};\n"
                )
            })
        };
        Self::new(format!("{}CALL{}", products(0), products(count)))
    }

    /// Loads that are used one at a time, and that `ptxas` starts all at once.
    fn loads(count: usize) -> Self {
        let sum = each(count, |i| {
            format!(
                "ld.global.b64 r64_{i}, [p+{}]; fma.rn.f64 x, x, x, r64_{i};\n",
                128 * i
            )
        });
        Self::new(format!(
            "CALL cvt.rn.f64.u32 x, o; {sum} cvt.rzi.u32.f64 o, x;"
        ))
    }

    /// A call inside branches, each of which needs a convergence barrier.
    fn nested(depth: usize) -> Self {
        let open = each(depth, |i| {
            format!("ld.volatile.global.b32 o, [p]; setp.eq.u32 q0, o, {i}; @q0 bra L{i};\n")
        });
        let work = "st.volatile.global.b32 [p], o;".repeat(4);
        let close = each(depth, |i| format!("L{}: {work}\n", depth - 1 - i));
        Self::new(format!("{open}CALL{close}"))
    }

    pub fn varied() -> Vec<Self> {
        let divisions = "ld.global.f64 x, [p]; div.rn.f64 x, x, r64_0; st.f64 [p], x; div.s64 r64_1, r64_1, p; CALL";
        let mut all = Vec::from([0, 3, 20, 100, 300].map(|count| Self::live(count, 32, "CALL")));
        all.extend([2, 30, 150].map(|count| Self::live(count, 64, "CALL")));
        all.extend([
            Self::live(9, 16, "CALL"),
            Self::live(60, 32, ""),
            Self::live(4, 64, divisions),
            Self::live(12, 32, "L: CALL setp.ne.u32 q0, o, 5; @q0 bra L;"),
            Self::predicates(40),
            Self::array(5, 1),
            Self::array(1000, 16),
            Self::array(64, 64),
            Self::arguments(40, 4, false),
            Self::arguments(12, 8, false),
            Self::arguments(1, 400, false),
            Self::arguments(2, 100, true),
            Self::repeated(60),
            Self::loads(12),
            Self::loads(150),
            Self::nested(14),
        ]);
        all
    }

    /// Arithmetic, loads, stores and calls on a random number of values, in branches and loops.
    pub fn random(random: &mut fastrand::Rng) -> Self {
        let count = random.usize(1..40);
        let (mut code, mut open) = (String::new(), Vec::new());
        for step in 0..random.usize(10..120) {
            let [a, b, c] = [(); 3].map(|()| random.usize(..count));
            let test = format!("setp.lt.u64 q0, r64_{a}, r64_{b};");
            code += &match random.usize(..12) {
                0 => "CALL".into(),
                1 => {
                    open.push(format!("L{step}:"));
                    format!("{test} @q0 bra L{step};")
                }
                2 => {
                    open.push(format!("{test} @q0 bra L{step};"));
                    format!("L{step}:")
                }
                3 | 4 => open.pop().unwrap_or_default(),
                5 => format!("ld.global.b64 r64_{a}, [r64_{b}];"),
                6 => format!("st.global.b64 [r64_{a}], r64_{b};"),
                7 => format!("div.u64 r64_{a}, r64_{b}, r64_{c};"),
                8 => format!("fma.rn.f64 r64_{a}, r64_{a}, r64_{b}, r64_{c};"),
                _ => format!("mad.lo.u64 r64_{a}, r64_{a}, r64_{b}, r64_{c};"),
            };
            code += "\n";
        }
        code.extend(open.into_iter().rev());
        Self::live(count, 64, &(code + "CALL"))
    }

    fn declarations(&self, prefix: &str) -> impl Iterator<Item = String> {
        let parameters = self.parameters.iter().enumerate();
        parameters.map(move |(i, parameter)| parameter.replace('#', &format!("{prefix}{i}")))
    }

    fn header(&self, name: &str) -> String {
        let more: String = self.declarations("a").map(|p| format!(", {p}")).collect();
        format!("(.reg .b32 o) {name} (.reg .b64 p, .reg .b32 n{more})")
    }

    /// A call of the function, or through a pointer if there is none.
    fn call(&self, callee: Option<&str>) -> String {
        let fill = |(i, argument): (usize, String)| {
            let bytes: usize = argument.split(['[', ']']).nth(1).unwrap().parse().unwrap();
            let word = |w| {
                format!(
                    "ld.volatile.global.b32 w, [p]; st.param.b32 [b{i}+{}], w;",
                    4 * w
                )
            };
            format!("{argument}; {}\n", each(bytes / 4, word))
        };
        let arguments: String = self.declarations("b").enumerate().map(fill).collect();
        let names = each(self.parameters.len(), |i| format!(", b{i}"));
        let (before, callee, after) = match callee {
            Some(callee) => (String::new(), callee, ""),
            None => {
                let load = "mov.u64 t, table; mad.wide.u32 t, n, 8, t; ld.global.u64 t, [t];";
                (
                    format!("{load} shape: .callprototype {};", self.header("_")),
                    "t",
                    ", shape",
                )
            }
        };
        format!(
            "{{ .reg .b32 w; .reg .b64 t; {before} {arguments} call (o), {callee}, (p, n{names}){after}; }}\n"
        )
    }

    /// A module with a kernel `k`, whose header ends with `directives`.
    pub fn module(&self, reach: Reach, directives: &str) -> String {
        let (from_kernel, from_f, from_g) = match reach {
            Reach::Recursion => (Some("f"), Some("f"), Some("g")),
            Reach::MutualRecursion => (Some("f"), Some("g"), Some("f")),
            Reach::Pointer => (None, None, Some("g")),
            Reach::Folded => (Some("f"), Some("g"), Some("g")),
        };
        let table = from_kernel.map_or(".global .u64 table[2] = {f, g};", |_| "");
        let start = ".reg .pred end; mov.b32 o, 0; setp.eq.u32 end, n, 0; @end ret;";
        // A body without a call still has to be part of the recursion.
        let last = if self.code.contains("CALL") {
            ""
        } else {
            "CALL"
        };
        let code = (self.code.clone() + last).replace("CALL", &self.call(from_f));
        let (f, g) = (self.header("f"), self.header("g"));
        let (from_kernel, from_g) = (self.call(from_kernel), self.call(from_g));
        format!(
            ".version 8.7 .target sm_75 .address_size 64
            .func {f}; .func {g}; {table}
            .func {f} {{
                .reg .pred q<40>; .reg .b16 r16_<9>; .reg .b32 r32_<300>; .reg .b64 r64_<150>, x;
                {start} {code} add.u32 o, o, 1;
            }}
            .func {g} {{ {start} {from_g} st.global.b32 [p], o; }}
            .visible .entry k(.param .u64 pointer) {directives} {{
                .reg .b64 p; .reg .b32 n, o;
                ld.param.u64 p, [pointer]; mov.u32 n, %tid.x; {from_kernel} st.global.b32 [p], o;
            }}"
        )
    }
}
