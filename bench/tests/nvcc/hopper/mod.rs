//! Matrix products that Triton and CUTLASS compiled for sm_90a. Each must give the exact result with no
//! finding from the checker, and must cause a finding once a wait or a fence is removed. `library` compares
//! our own product with CUTLASS's machine code.

mod cutlass;
mod library;
mod product;
mod triton;

use warpsmith_sim::{Fault, FaultKind, Finding, Launch, LaunchError};

use product::Product;

/// A launch that computes a product.
struct Job {
    name: &'static str,
    product: Product,
    ptx: String,
    entry: String,
    launch: Launch,
    parameters: Vec<u8>,
}

impl Job {
    fn run(&self, ptx: &str, launches: &[Launch]) -> Result<(), LaunchError> {
        let gpu = &self.product.gpu;
        let module = (gpu.load(ptx)).unwrap_or_else(|error| panic!("{}: {error}", self.name));
        let kernel = module.kernel(&self.entry).unwrap();
        let parameters = &self.parameters[..kernel.signature().parameter_bytes()];
        for launch in launches {
            self.product.spoil_result();
            gpu.launch(&kernel, launch, parameters)?;
            assert_eq!(self.product.first_mistake(), None, "{}", self.name);
        }
        Ok(())
    }

    /// Asserts that the result is exact, and that the PTX has the instructions in `uses`. The kernel is here
    /// to exercise those, and a new version of its compiler might stop emitting them.
    fn is_exact_with(&self, uses: &[&str]) {
        let (_, rest) = (self.ptx.split_once(&format!(".entry {}(", self.entry))).unwrap();
        let body = rest.split(".entry").next().unwrap();
        for text in uses {
            assert!(body.contains(text), "{} has no `{text}`", self.name);
        }
        if let Err(error) = self.run(&self.ptx, &crate::variants(&self.launch)) {
            panic!("{}: {error}", self.name);
        }
    }

    /// What the checker finds when each line with this instruction is changed.
    fn finding_with(&self, instruction: &str, change: impl Fn(&str) -> String) -> Finding {
        assert!(self.ptx.contains(instruction), "{instruction}");
        let lines = self
            .ptx
            .lines()
            .map(|line| match line.contains(instruction) {
                true => change(line),
                false => line.to_owned(),
            });
        let checked = Launch {
            check: true,
            ..self.launch.clone()
        };
        match self.run(&Vec::from_iter(lines).join("\n"), &[checked]) {
            Err(LaunchError::Fault(Fault {
                kind: FaultKind::Finding(found),
                ..
            })) => *found,
            other => panic!("{} without `{instruction}` gives {other:?}", self.name),
        }
    }

    fn finding_without(&self, instruction: &str) -> Finding {
        self.finding_with(instruction, |line| {
            let (before, rest) = line.split_once(instruction).unwrap();
            // An instruction's predicate is replaced along with it.
            let before = before.rsplit_once('@').map_or(before, |(kept, _)| kept);
            format!("{before}{}", rest.split_once(';').unwrap().1)
        })
    }

    /// The checker's finding when every test of an mbarrier is replaced by one that always succeeds.
    fn finding_without_mbarrier_waits(&self) -> Finding {
        self.finding_with("mbarrier.try_wait", |line| {
            let (before, rest) = line.split_once("mbarrier.try_wait").unwrap();
            let predicate = rest.split_whitespace().nth(1).unwrap();
            let after = rest.split_once(';').unwrap().1;
            format!("{before}setp.eq.u32 {predicate} 0, 0;{after}")
        })
    }
}

/// Asserts that the checker's finding is of this kind.
macro_rules! finds {
    ($finding:expr, $kind:pat) => {{
        let finding = $finding;
        assert!(matches!(finding, $kind), "{finding:?}");
    }};
}
use finds;
