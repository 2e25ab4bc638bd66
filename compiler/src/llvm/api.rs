//! The part of LLVM's C API that the compiler uses. It is loaded at run time, from a file that `library` has found.
#![allow(non_snake_case, reason = "these are LLVM's names")]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

use super::options::LLVM_OPTIONS;
use crate::error::{Error, Result};
use crate::shared_library;

/// Any of LLVM's opaque handles.
pub type Ref = *mut c_void;
type Bool = c_int;
type Text = *const c_char;
/// Where LLVM stores a message that the caller must dispose of.
type Message = *mut *mut c_char;

macro_rules! functions {
    ($($(#[$cfg:meta])? fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Api {
            $($(#[$cfg])? pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Api {
            fn of(library: Library) -> std::result::Result<Self, libloading::Error> {
                // A `?` for each field would make rustc take seconds over this one function.
                for name in [$($(#[$cfg])? stringify!($name),)*] {
                    // SAFETY: the address is not used.
                    unsafe { library.get::<Ref>(name)? };
                }
                // SAFETY: the signatures are those of `llvm-c`, and the pointers are kept together with the library.
                unsafe {
                    Ok(Self { $($(#[$cfg])? $name: function(&library, stringify!($name)),)* _library: library })
                }
            }
        }
    };
}

/// # Safety
///
/// `F` must be the type of the function `name`, which the library must have.
unsafe fn function<F: Copy>(library: &Library, name: &str) -> F {
    // SAFETY: the caller gives the right type.
    unsafe { std::mem::transmute_copy(&address(library, name)) }
}

fn address(library: &Library, name: &str) -> Ref {
    // SAFETY: any symbol's address is a pointer.
    *unsafe { library.get(name) }.expect("it was found before")
}

functions! {
    fn LLVMInitializeNVPTXTargetInfo();
    fn LLVMInitializeNVPTXTarget();
    fn LLVMInitializeNVPTXTargetMC();
    fn LLVMInitializeNVPTXAsmPrinter();
    fn LLVMGetTargetFromTriple(Text, *mut Ref, Message) -> Bool;
    fn LLVMCreateTargetMachine(Ref, Text, Text, Text, c_int, c_int, c_int) -> Ref;
    fn LLVMDisposeTargetMachine(Ref);
    fn LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, Message, *mut Ref) -> Bool;
    fn LLVMInstallFatalErrorHandler(extern "C" fn(Text));
    fn LLVMParseCommandLineOptions(c_int, *const Text, Text);
    fn LLVMDisposeMessage(*mut c_char);

    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Ref;
    fn LLVMCreateMemoryBufferWithMemoryRange(Text, usize, Text, Bool) -> Ref;
    fn LLVMGetBufferStart(Ref) -> Text;
    fn LLVMGetBufferSize(Ref) -> usize;
    fn LLVMDisposeMemoryBuffer(Ref);

    fn LLVMContextCreate() -> Ref;
    fn LLVMContextSetDiscardValueNames(Ref, Bool);
    fn LLVMContextDispose(Ref);
    fn LLVMContextSetDiagnosticHandler(Ref, unsafe extern "C" fn(Ref, Ref), Ref);
    fn LLVMGetDiagInfoSeverity(Ref) -> c_int;
    fn LLVMGetDiagInfoDescription(Ref) -> *mut c_char;
    fn LLVMGetBitcodeModuleInContext2(Ref, Ref, *mut Ref) -> Bool;
    fn LLVMWriteBitcodeToMemoryBuffer(Ref) -> Ref;
    fn LLVMParseIRInContext(Ref, Ref, *mut Ref, Message) -> Bool;
    fn LLVMPrintModuleToString(Ref) -> *mut c_char;
    fn LLVMLinkModules2(Ref, Ref) -> Bool;
    fn LLVMCloneModule(Ref) -> Ref;
    fn LLVMVerifyModule(Ref, c_int, Message) -> Bool;
    fn LLVMCreatePassBuilderOptions() -> Ref;
    fn LLVMDisposePassBuilderOptions(Ref);
    fn LLVMRunPasses(Ref, Text, Ref, Ref) -> Ref;
    fn LLVMRunPassesOnFunction(Ref, Text, Ref, Ref) -> Ref;
    fn LLVMGetErrorMessage(Ref) -> *mut c_char;
    fn LLVMDisposeErrorMessage(*mut c_char);

    fn LLVMGetFirstFunction(Ref) -> Ref;
    fn LLVMGetNextFunction(Ref) -> Ref;
    fn LLVMGetNamedFunctionWithLength(Ref, Text, usize) -> Ref;
    fn LLVMGetNamedGlobalWithLength(Ref, Text, usize) -> Ref;
    fn LLVMGetFirstGlobal(Ref) -> Ref;
    fn LLVMGetNextGlobal(Ref) -> Ref;
    fn LLVMGetFirstBasicBlock(Ref) -> Ref;
    fn LLVMGetNextBasicBlock(Ref) -> Ref;
    fn LLVMGetFirstInstruction(Ref) -> Ref;
    fn LLVMGetNextInstruction(Ref) -> Ref;

    fn LLVMIsAFunction(Ref) -> Ref;
    fn LLVMIsACallInst(Ref) -> Ref;
    fn LLVMIsAInlineAsm(Ref) -> Ref;
    fn LLVMIsAConstantInt(Ref) -> Ref;
    fn LLVMIsConstant(Ref) -> Bool;
    fn LLVMIsDeclaration(Ref) -> Bool;
    fn LLVMGetValueName2(Ref, *mut usize) -> Text;
    fn LLVMSetValueName2(Ref, Text, usize);
    fn LLVMPrintValueToString(Ref) -> *mut c_char;
    fn LLVMCountParams(Ref) -> c_uint;
    fn LLVMGetParam(Ref, c_uint) -> Ref;
    fn LLVMGetFirstUse(Ref) -> Ref;
    fn LLVMGetNextUse(Ref) -> Ref;
    fn LLVMGetUser(Ref) -> Ref;
    fn LLVMReplaceAllUsesWith(Ref, Ref);
    fn LLVMTypeOf(Ref) -> Ref;
    fn LLVMGetTypeKind(Ref) -> c_int;
    fn LLVMGetTypeContext(Ref) -> Ref;
    fn LLVMGetIntTypeWidth(Ref) -> c_uint;
    fn LLVMInt32TypeInContext(Ref) -> Ref;
    fn LLVMIntTypeInContext(Ref, c_uint) -> Ref;
    fn LLVMFunctionType(Ref, *mut Ref, c_uint, Bool) -> Ref;
    fn LLVMGetElementType(Ref) -> Ref;
    fn LLVMPointerTypeInContext(Ref, c_uint) -> Ref;
    fn LLVMVectorType(Ref, c_uint) -> Ref;
    fn LLVMConstInt(Ref, u64, Bool) -> Ref;
    fn LLVMGetUndef(Ref) -> Ref;
    fn LLVMConstIntGetZExtValue(Ref) -> u64;

    fn LLVMGlobalGetValueType(Ref) -> Ref;
    fn LLVMGetLinkage(Ref) -> c_int;
    fn LLVMGetUnnamedAddress(Ref) -> c_int;
    fn LLVMSetUnnamedAddress(Ref, c_int);
    fn LLVMSetLinkage(Ref, c_int);
    fn LLVMSetVisibility(Ref, c_int);
    fn LLVMGetSection(Ref) -> Text;
    fn LLVMGetAlignment(Ref) -> c_uint;
    fn LLVMSetAlignment(Ref, c_uint);
    fn LLVMAddGlobalInAddressSpace(Ref, Ref, Text, c_uint) -> Ref;
    fn LLVMInt8TypeInContext(Ref) -> Ref;
    fn LLVMArrayType2(Ref, u64) -> Ref;
    fn LLVMGetInitializer(Ref) -> Ref;
    fn LLVMIsGlobalConstant(Ref) -> Bool;
    fn LLVMSetGlobalConstant(Ref, Bool);
    fn LLVMSetInitializer(Ref, Ref);
    fn LLVMDeleteGlobal(Ref);

    fn LLVMGetModuleDataLayout(Ref) -> Ref;
    fn LLVMABISizeOfType(Ref, Ref) -> u64;
    fn LLVMIsAGlobalValue(Ref) -> Ref;
    fn LLVMIsAConstantDataArray(Ref) -> Ref;
    fn LLVMIsAConstantStruct(Ref) -> Ref;
    fn LLVMIsConstantString(Ref) -> Bool;
    fn LLVMIsPackedStruct(Ref) -> Bool;
    fn LLVMIsNull(Ref) -> Bool;
    fn LLVMIsUndef(Ref) -> Bool;
    fn LLVMGetAsString(Ref, *mut usize) -> Text;

    fn LLVMAddFunction(Ref, Text, Ref) -> Ref;
    fn LLVMAppendBasicBlockInContext(Ref, Ref, Text) -> Ref;
    fn LLVMPositionBuilderAtEnd(Ref, Ref);
    fn LLVMInstructionClone(Ref) -> Ref;
    fn LLVMInsertIntoBuilder(Ref, Ref);
    fn LLVMBuildRet(Ref, Ref) -> Ref;
    fn LLVMBuildRetVoid(Ref) -> Ref;
    fn LLVMBuildCondBr(Ref, Ref, Ref, Ref) -> Ref;
    fn LLVMGetAllocatedType(Ref) -> Ref;
    fn LLVMBuildAlloca(Ref, Ref, Text) -> Ref;

    fn LLVMLookupIntrinsicID(Text, usize) -> c_uint;
    fn LLVMGetIntrinsicDeclaration(Ref, c_uint, *mut Ref, usize) -> Ref;
    fn LLVMGetFunctionCallConv(Ref) -> c_uint;
    fn LLVMGetEnumAttributeKindForName(Text, usize) -> c_uint;
    fn LLVMCreateEnumAttribute(Ref, c_uint, u64) -> Ref;
    fn LLVMCreateStringAttribute(Ref, Text, c_uint, Text, c_uint) -> Ref;
    fn LLVMGetEnumAttributeAtIndex(Ref, c_uint, c_uint) -> Ref;
    fn LLVMGetStringAttributeAtIndex(Ref, c_uint, Text, c_uint) -> Ref;
    fn LLVMRemoveStringAttributeAtIndex(Ref, c_uint, Text, c_uint);
    fn LLVMAddAttributeAtIndex(Ref, c_uint, Ref);
    fn LLVMRemoveEnumAttributeAtIndex(Ref, c_uint, c_uint);
    fn LLVMRemoveCallSiteEnumAttribute(Ref, c_uint, c_uint);
    fn LLVMGetCallSiteEnumAttribute(Ref, c_uint, c_uint) -> Ref;
    fn LLVMGetEnumAttributeValue(Ref) -> u64;
    fn LLVMAddCallSiteAttribute(Ref, c_uint, Ref);

    fn LLVMGetInstructionOpcode(Ref) -> c_int;
    fn LLVMGetOperand(Ref, c_uint) -> Ref;
    fn LLVMGetNumOperands(Ref) -> c_int;
    fn LLVMSetOperand(Ref, c_uint, Ref);
    fn LLVMGetNumArgOperands(Ref) -> c_uint;
    fn LLVMIsAPHINode(Ref) -> Ref;
    fn LLVMCountIncoming(Ref) -> c_uint;
    fn LLVMGetIncomingBlock(Ref, c_uint) -> Ref;
    fn LLVMGetICmpPredicate(Ref) -> c_int;
    fn LLVMGetNumIndices(Ref) -> c_uint;
    fn LLVMGetIndices(Ref) -> *const c_uint;
    fn LLVMGetCalledValue(Ref) -> Ref;
    fn LLVMGetInlineAsm(Ref, Text, usize, Text, usize, Bool, Bool, c_int, Bool) -> Ref;
    fn LLVMGetInlineAsmAsmString(Ref, *mut usize) -> Text;
    fn LLVMGetFastMathFlags(Ref) -> c_uint;
    fn LLVMSetFastMathFlags(Ref, c_uint);
    fn LLVMGetIsDisjoint(Ref) -> Bool;
    fn LLVMSetNSW(Ref, Bool);
    fn LLVMSetNUW(Ref, Bool);
    fn LLVMGetOrdering(Ref) -> c_int;
    fn LLVMSetOrdering(Ref, c_int);
    fn LLVMSetAtomicSingleThread(Ref, Bool);
    fn LLVMSetInstructionCallConv(Ref, c_uint);
    fn LLVMInstructionEraseFromParent(Ref);

    fn LLVMCreateBuilderInContext(Ref) -> Ref;
    fn LLVMDisposeBuilder(Ref);
    fn LLVMPositionBuilderBefore(Ref, Ref);
    fn LLVMBuildCall2(Ref, Ref, Ref, *mut Ref, c_uint, Text) -> Ref;
    fn LLVMBuildIntCast2(Ref, Ref, Ref, Bool, Text) -> Ref;
    fn LLVMBuildBitCast(Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildFMul(Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildFNeg(Ref, Ref, Text) -> Ref;
    fn LLVMBuildAddrSpaceCast(Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildPtrToInt(Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildIntToPtr(Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildLoad2(Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildStore(Ref, Ref, Ref) -> Ref;
    fn LLVMBuildInBoundsGEP2(Ref, Ref, Ref, *mut Ref, c_uint, Text) -> Ref;
    fn LLVMBuildFence(Ref, c_int, Bool, Text) -> Ref;

    fn LLVMGetInstructionParent(Ref) -> Ref;
    fn LLVMGetBasicBlockTerminator(Ref) -> Ref;
    fn LLVMGetNumSuccessors(Ref) -> c_uint;
    fn LLVMGetSuccessor(Ref, c_uint) -> Ref;
    fn LLVMBasicBlockAsValue(Ref) -> Ref;
    fn LLVMMDStringInContext2(Ref, Text, usize) -> Ref;
    fn LLVMMDNodeInContext2(Ref, *mut Ref, usize) -> Ref;
    fn LLVMTemporaryMDNode(Ref, *mut Ref, usize) -> Ref;
    fn LLVMMetadataReplaceAllUsesWith(Ref, Ref);
    fn LLVMMetadataAsValue(Ref, Ref) -> Ref;
    fn LLVMGetMDKindIDInContext(Ref, Text, c_uint) -> c_uint;
    fn LLVMSetMetadata(Ref, c_uint, Ref);

    fn LLVMIsAInstruction(Ref) -> Ref;
    fn LLVMIsAConstantExpr(Ref) -> Ref;
    fn LLVMGetBasicBlockParent(Ref) -> Ref;
    fn LLVMGetVolatile(Ref) -> Bool;
    fn LLVMGetAtomicRMWBinOp(Ref) -> c_int;
    fn LLVMGetCmpXchgSuccessOrdering(Ref) -> c_int;
    fn LLVMGetCmpXchgFailureOrdering(Ref) -> c_int;
    fn LLVMGetPointerAddressSpace(Ref) -> c_uint;
    fn LLVMGetInlineAsmHasSideEffects(Ref) -> Bool;
    fn LLVMSetExternallyInitialized(Ref, Bool);
    fn LLVMConstNull(Ref) -> Ref;
    fn LLVMConstStructInContext(Ref, *mut Ref, c_uint, Bool) -> Ref;
    fn LLVMConstPointerCast(Ref, Ref) -> Ref;
    fn LLVMBuildICmp(Ref, c_int, Ref, Ref, Text) -> Ref;
    fn LLVMBuildInsertValue(Ref, Ref, Ref, c_uint, Text) -> Ref;
    fn LLVMBuildPointerCast(Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildPhi(Ref, Ref, Text) -> Ref;
    fn LLVMAddIncoming(Ref, *mut Ref, *mut Ref, c_uint);

    fn LLVMBuildBinOp(Ref, c_int, Ref, Ref, Text) -> Ref;
    fn LLVMBuildSelect(Ref, Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildFreeze(Ref, Ref, Text) -> Ref;
    fn LLVMBuildGEP2(Ref, Ref, Ref, *mut Ref, c_uint, Text) -> Ref;
    fn LLVMBuildUnreachable(Ref) -> Ref;
    fn LLVMVoidTypeInContext(Ref) -> Ref;
    fn LLVMGetAggregateElement(Ref, c_uint) -> Ref;
    fn LLVMBuildBr(Ref, Ref) -> Ref;
    fn LLVMBuildExtractElement(Ref, Ref, Ref, Text) -> Ref;
    fn LLVMBuildInsertElement(Ref, Ref, Ref, Ref, Text) -> Ref;
    fn LLVMGetPoison(Ref) -> Ref;
    fn LLVMGetConstOpcode(Ref) -> c_int;
    fn LLVMGetGEPSourceElementType(Ref) -> Ref;
    fn LLVMGetNSW(Ref) -> Bool;
    fn LLVMGetNUW(Ref) -> Bool;
    fn LLVMSetVolatile(Ref, Bool);
    fn LLVMSetNNeg(Ref, Bool);
    fn LLVMSetExact(Ref, Bool);
    fn LLVMSetICmpSameSign(Ref, Bool);
    fn LLVMGetMetadata(Ref, c_uint) -> Ref;
    fn LLVMGetMDString(Ref, *mut c_uint) -> Text;
    fn LLVMGetTypeAttributeValue(Ref) -> Ref;
    fn LLVMSizeOfTypeInBits(Ref, Ref) -> u64;
    fn LLVMIsAGlobalVariable(Ref) -> Ref;
    fn LLVMGetSyncScopeID(Ref, Text, usize) -> c_uint;
    fn LLVMSetAtomicSyncScopeID(Ref, c_uint);
    fn LLVMSetSuccessor(Ref, c_uint, Ref);
    fn LLVMInsertBasicBlockInContext(Ref, Ref, Text) -> Ref;
    fn LLVMMoveBasicBlockAfter(Ref, Ref);
    fn LLVMRemoveBasicBlockFromParent(Ref);
    fn LLVMAppendExistingBasicBlock(Ref, Ref);
    fn LLVMInstructionRemoveFromParent(Ref);
    fn LLVMGetReturnType(Ref) -> Ref;
    fn LLVMGetAttributeCountAtIndex(Ref, c_uint) -> c_uint;
    fn LLVMGetAttributesAtIndex(Ref, c_uint, *mut Ref);
    fn LLVMSetFunctionCallConv(Ref, c_uint);
    fn LLVMDeleteFunction(Ref);
    fn LLVMIsAArgument(Ref) -> Ref;
    fn LLVMGetParamParent(Ref) -> Ref;

    fn LLVMStripModuleDebugInfo(Ref) -> Bool;
    fn LLVMGetNamedMetadataNumOperands(Ref, Text) -> c_uint;
    fn LLVMGetNamedMetadataOperands(Ref, Text, *mut Ref);
    fn LLVMValueAsMetadata(Ref) -> Ref;
    fn LLVMSetSubprogram(Ref, Ref);
    fn LLVMDISubprogramGetLine(Ref) -> c_uint;
    fn LLVMDILocationGetColumn(Ref) -> c_uint;
    fn LLVMGetSubprogram(Ref) -> Ref;
    fn LLVMDIBuilderCreateDebugLocation(Ref, c_uint, c_uint, Ref, Ref) -> Ref;
    fn LLVMDILocationGetLine(Ref) -> c_uint;
    fn LLVMInstructionGetDebugLoc(Ref) -> Ref;
    fn LLVMInstructionSetDebugLoc(Ref, Ref);
    fn LLVMSetCurrentDebugLocation2(Ref, Ref);
    fn LLVMDILocationGetInlinedAt(Ref) -> Ref;
    fn LLVMDILocationGetScope(Ref) -> Ref;
    fn LLVMDIScopeGetFile(Ref) -> Ref;
    fn LLVMDIFileGetDirectory(Ref, *mut c_uint) -> Text;
    fn LLVMDIFileGetFilename(Ref, *mut c_uint) -> Text;

    fn LLVMGetSwitchCaseValue(Ref, c_uint) -> Ref;
    fn LLVMConstStringInContext2(Ref, Text, usize, Bool) -> Ref;
    fn LLVMBuildCast(Ref, c_int, Ref, Ref, Text) -> Ref;
    fn LLVMBuildFCmp(Ref, c_int, Ref, Ref, Text) -> Ref;
    fn LLVMHalfTypeInContext(Ref) -> Ref;
    fn LLVMBFloatTypeInContext(Ref) -> Ref;
    fn LLVMGEPSetNoWrapFlags(Ref, c_uint);
    fn LLVMStoreSizeOfType(Ref, Ref) -> u64;
    fn LLVMABIAlignmentOfType(Ref, Ref) -> c_uint;

    fn LLVMBuildAtomicRMW(Ref, c_int, Ref, Ref, c_int, Bool) -> Ref;
    fn LLVMBuildAtomicCmpXchg(Ref, Ref, Ref, Ref, c_int, c_int, Bool) -> Ref;
    fn LLVMBuildExtractValue(Ref, Ref, c_uint, Text) -> Ref;
    fn LLVMConstRealGetDouble(Ref, *mut Bool) -> f64;
    fn LLVMConstBitCast(Ref, Ref) -> Ref;
    fn LLVMConstPtrToInt(Ref, Ref) -> Ref;
    fn LLVMIsAConstantFP(Ref) -> Ref;
    fn LLVMSetSection(Ref, Text);
    fn LLVMGetArrayLength2(Ref) -> u64;
    fn LLVMGetVectorSize(Ref) -> c_uint;
    fn LLVMCountStructElementTypes(Ref) -> c_uint;
    fn LLVMStructGetTypeAtIndex(Ref, c_uint) -> Ref;
    fn LLVMStructTypeInContext(Ref, *mut Ref, c_uint, Bool) -> Ref;
    fn LLVMCountParamTypes(Ref) -> c_uint;
    fn LLVMGetParamTypes(Ref, *mut Ref);
    fn LLVMGetCalledFunctionType(Ref) -> Ref;
    fn LLVMGetInlineAsmConstraintString(Ref, *mut usize) -> Text;
    fn LLVMGetFCmpPredicate(Ref) -> c_int;
    fn LLVMGetNumMaskElements(Ref) -> c_uint;
    fn LLVMGetMaskValue(Ref, c_uint) -> c_int;
    fn LLVMGetStringAttributeValue(Ref, *mut c_uint) -> Text;
    fn LLVMIsExternallyInitialized(Ref) -> Bool;
    fn LLVMDeleteInstruction(Ref);
    fn LLVMConstReal(Ref, f64) -> Ref;
    fn LLVMSetModuleDataLayout(Ref, Ref);

    #[cfg(not(windows))]
    fn llvm_blake3_hasher_init(Ref);
    #[cfg(not(windows))]
    fn llvm_blake3_hasher_update(Ref, *const u8, usize);
    #[cfg(not(windows))]
    fn llvm_blake3_hasher_finalize(Ref, *mut u8, usize);
}

static API: OnceLock<Api> = OnceLock::new();

/// The library that is in use.
pub struct Loaded {
    pub file: PathBuf,
    /// Its major, minor and patch number.
    pub version: [u32; 3],
}

/// Opens the first of the `files` that is an LLVM of this `major` version, and sets it up. On Linux, one of a
/// toolchain's files is a linker script, which does not open.
pub fn open(files: Vec<PathBuf>, major: u32) -> Result<Loaded> {
    let mut reasons = Vec::new();
    for file in files {
        match open_file(&file, major) {
            Ok((api, version)) => {
                API.get_or_init(|| configure(api, major));
                return Ok(Loaded { file, version });
            }
            Err(reason) => reasons.push(format!("{}: {reason}", file.display())),
        }
    }
    Err(Error::UnusableLlvm {
        major,
        reasons: reasons.join("\n"),
    })
}

fn open_file(file: &Path, wanted: u32) -> std::result::Result<(Api, [u32; 3]), String> {
    let describe = |error: libloading::Error| {
        std::error::Error::source(&error)
            .unwrap_or(&error)
            .to_string()
    };
    let library = shared_library::open(file).map_err(describe)?;
    let mut version = [0; 3];
    let [major, minor, patch] = &mut version;
    // SAFETY: that is the function's signature in `llvm-c`.
    unsafe {
        let get = library
            .get::<unsafe extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint)>("LLVMGetVersion");
        get.map_err(describe)?(major, minor, patch);
    }
    match *major == wanted {
        true => Ok((Api::of(library).map_err(describe)?, version)),
        false => Err(format!("it is LLVM {major}.{minor}.{patch}")),
    }
}

fn configure(api: Api, major: u32) -> Api {
    let known = LLVM_OPTIONS.iter().filter(|(since, _)| *since <= major);
    let words = [c"llvm"].into_iter().chain(known.map(|(_, word)| *word));
    let words: Vec<_> = words.map(CStr::as_ptr).collect();
    // SAFETY: all this is done once. The handler does not return, and the words are C strings.
    unsafe {
        (api.LLVMInitializeNVPTXTargetInfo)();
        (api.LLVMInitializeNVPTXTarget)();
        (api.LLVMInitializeNVPTXTargetMC)();
        (api.LLVMInitializeNVPTXAsmPrinter)();
        (api.LLVMInstallFatalErrorHandler)(give_up);
        (api.LLVMParseCommandLineOptions)(words.len() as c_int, words.as_ptr(), c"".as_ptr());
    }
    api
}

/// LLVM calls this on what it cannot compile, and would otherwise abort.
extern "C" fn give_up(reason: Text) {
    eprintln!("error: {}", Error::Generator(super::c_text(reason)));
    std::process::exit(1);
}

pub fn api() -> &'static Api {
    API.get().expect("the generator loads LLVM when it is made")
}
