//! Moves addresses between address spaces. The numbers are those of `llvm-c/Core.h`.

use std::ffi::CString;

use super::{Module, Value};

const PTR_TO_INT: i32 = 39;

impl Value {
    /// The address space of a pointer.
    pub fn address_space(self) -> u32 {
        llvm!(LLVMGetPointerAddressSpace(self.ty()))
    }

    /// Whether it is a pointer in the address space of a kernel's parameters.
    pub fn is_in_parameters(self) -> bool {
        self.is_pointer() && self.address_space() == super::tables::PARAMETERS
    }

    pub fn set_section(self, name: &str) {
        let name = CString::new(name).expect("our names hold no NUL");
        llvm!(LLVMSetSection(self.0, name.as_ptr()));
    }
}

impl Module<'_> {
    /// The address of the same place within `space`.
    pub fn cast_to_space(&self, before: Value, pointer: Value, space: u32) -> Value {
        let ty = llvm!(LLVMPointerTypeInContext(self.context.handle, space));
        self.build(before, |builder, name| {
            llvm!(LLVMBuildPointerCast(builder, pointer.0, ty, name))
        })
    }

    /// Given the constant `ptrtoint` of an address in a specific space, the `ptrtoint` of the generic address.
    pub fn generic_number(&self, constant: Value) -> Option<Value> {
        (constant.is_constant() && constant.any_opcode() == PTR_TO_INT).then_some(())?;
        let address = Some(constant.operand(0)).filter(|it| !it.is_generic())?;
        let generic = address.cast_to_type_of(self.null_pointer());
        Some(Value(llvm!(LLVMConstPtrToInt(generic.0, constant.ty()))))
    }

    /// Makes each address in a global's initial value generic. rustc writes such a value as one packed struct.
    pub fn make_contents_generic(&self, global: Value) {
        if global.first_field().is_none() {
            return;
        }
        let fields = Value(llvm!(LLVMGetInitializer(global.0))).operands();
        if fields
            .iter()
            .all(|field| !field.is_pointer() || field.is_generic())
        {
            return;
        }
        let generic = |field: Value| match field.is_pointer() {
            true => field.cast_to_type_of(self.null_pointer()).0,
            false => field.0,
        };
        let mut fields: Vec<_> = fields.into_iter().map(generic).collect();
        let contents = llvm!(LLVMConstStructInContext(
            self.context.handle,
            fields.as_mut_ptr(),
            fields.len() as u32,
            1
        ));
        let (is_unwritten, is_anonymous, section) = (
            global.is_unwritten(),
            global.is_anonymous(),
            global.section(),
        );
        let new = self.replace_global(global, contents, 0);
        llvm!(LLVMSetGlobalConstant(new.0, is_unwritten.into()));
        new.set_anonymous(is_anonymous);
        new.set_section(&section);
    }
}
