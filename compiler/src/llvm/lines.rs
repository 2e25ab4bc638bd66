//! The source lines of instructions.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use super::{Builder, Context, Module, Ref, Value, text};
use crate::error::Result;

/// A line in one function. Where that function has been inlined, the frame of the call follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Frame(Ref);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct File(Ref);

impl Frame {
    fn optional(handle: Ref) -> Option<Self> {
        if handle.is_null() {
            None
        } else {
            Some(Self(handle))
        }
    }

    /// Zero if the optimiser has merged several.
    pub fn line(self) -> u32 {
        llvm!(LLVMDILocationGetLine(self.0))
    }

    pub fn column(self) -> u32 {
        llvm!(LLVMDILocationGetColumn(self.0))
    }

    pub fn caller(self) -> Option<Self> {
        Self::optional(llvm!(LLVMDILocationGetInlinedAt(self.0)))
    }

    pub fn file(self) -> File {
        File(llvm!(LLVMDIScopeGetFile(llvm!(LLVMDILocationGetScope(
            self.0
        )))))
    }

    /// Whether [`Context::module_with_scopes`] marked the scope of this frame's function.
    pub fn is_in_marked_scope(self) -> bool {
        llvm!(LLVMDISubprogramGetLine(llvm!(LLVMDILocationGetScope(
            self.0
        )))) != 0
    }
}

impl Value {
    /// Where a function begins.
    pub fn first_line(self) -> Option<(File, u32)> {
        let about = Some(llvm!(LLVMGetSubprogram(self.0))).filter(|it| !it.is_null())?;
        Some((
            File(llvm!(LLVMDIScopeGetFile(about))),
            llvm!(LLVMDISubprogramGetLine(about)),
        ))
    }
}

impl File {
    pub fn path(self) -> PathBuf {
        if self.0.is_null() {
            return PathBuf::new();
        }
        let mut len = 0;
        let folder = text(
            llvm!(LLVMDIFileGetDirectory(self.0, &mut len)),
            len as usize,
        );
        let name = text(llvm!(LLVMDIFileGetFilename(self.0, &mut len)), len as usize);
        Path::new(&folder).join(name)
    }
}

impl Value {
    /// The innermost frame of an instruction.
    pub fn frame(self) -> Option<Frame> {
        Frame::optional(llvm!(LLVMInstructionGetDebugLoc(self.0)))
    }

    /// Gives an instruction one frame, in its own function.
    pub fn set_line(self, line: u32, column: u32) {
        let scope = llvm!(LLVMGetSubprogram(self.function().0));
        if !scope.is_null() {
            let frame = llvm!(LLVMDIBuilderCreateDebugLocation(
                self.context(),
                line,
                column,
                scope,
                null_mut()
            ));
            llvm!(LLVMInstructionSetDebugLoc(self.0, frame));
        }
    }

    pub fn forget_line(self) {
        llvm!(LLVMInstructionSetDebugLoc(self.0, null_mut()));
    }

    /// LLVM inlines a call only if it has a location, so one that has none gets line 0.
    pub fn ensure_location(self) {
        if self.frame().is_none() {
            self.set_line(0, 0);
        }
    }

    /// Lets a function's instructions have lines. No two functions may have the same `scope`.
    pub fn set_scope(self, scope: Value) {
        llvm!(LLVMSetSubprogram(
            self.0,
            llvm!(LLVMValueAsMetadata(scope.0))
        ));
    }
}

impl Builder {
    /// Gives the new instructions the line of this one, which is in the same function.
    pub fn take_line_of(&self, instruction: Value) {
        let frame = llvm!(LLVMInstructionGetDebugLoc(instruction.0));
        llvm!(LLVMSetCurrentDebugLocation2(self.handle, frame));
    }
}

impl Module<'_> {
    pub fn forget_lines(&self) {
        llvm!(LLVMStripModuleDebugInfo(self.handle));
    }
}

impl Context {
    /// A module with no code, and with a scope for each of `marks`. It is made from text, since the C API cannot
    /// ask for `.loc` lines without the rest of the debug information, which keeps `ptxas` from optimising.
    pub fn module_with_scopes(&self, marks: &[bool]) -> Result<(Module<'_>, Vec<Value>)> {
        let mut ir = String::from(
            "!llvm.dbg.cu = !{!0}
             !llvm.module.flags = !{!1}
             !0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, isOptimized: true, emissionKind: DebugDirectivesOnly)
             !1 = !{i32 2, !\"Debug Info Version\", i32 3}
             !2 = !DIFile(filename: \"sites\", directory: \"\")
             !3 = !DISubroutineType(types: !{})\n",
        );
        for (node, &mark) in (4..).zip(marks) {
            let line = u32::from(mark);
            let _ = writeln!(
                ir,
                "!{node} = distinct !DISubprogram(name: \"f\", file: !2, line: {line}, type: !3, spFlags: DISPFlagDefinition, unit: !0)
                 !scopes = !{{!{node}}}"
            );
        }
        let (module, name) = (self.parse_text(&ir)?, c"scopes".as_ptr());
        let mut scopes =
            vec![null_mut(); llvm!(LLVMGetNamedMetadataNumOperands(module.handle, name)) as usize];
        llvm!(LLVMGetNamedMetadataOperands(
            module.handle,
            name,
            scopes.as_mut_ptr()
        ));
        Ok((module, Value::all(scopes)))
    }
}
