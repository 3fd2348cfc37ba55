#include "engine.hpp"

#include <string>

namespace rollback::godot {
namespace {

class FunctionFinder {
public:
  explicit FunctionFinder(GDExtensionInterfaceGetProcAddress find) : find_(find) {}

  template <class Function>
  void operator()(Function& function, const std::string& name) {
    function = reinterpret_cast<Function>(find_(name.c_str()));
    complete_ = complete_ && function != nullptr;
  }

  // Each kind of packed array has a function of its own, with its own return type.
  template <Type Packed, class Write, class Read>
  void packed(const std::string& name) {
    static Write write = nullptr;
    static Read read = nullptr;
    (*this)(write, "packed_" + name + "_array_operator_index");
    (*this)(read, "packed_" + name + "_array_operator_index_const");
    engine.packed_data[Packed] = [](void* array) -> void* { return write(array, 0); };
    engine.packed_data_const[Packed] = [](const void* array) -> const void* {
      return read(array, 0);
    };
  }

  [[nodiscard]] bool complete() const { return complete_; }

private:
  GDExtensionInterfaceGetProcAddress find_;
  bool complete_ = true;
};

void find_packed_arrays(FunctionFinder& need) {
#define ROLLBACK_PACKED(TYPE, Name, name)                           \
  need.packed<GDEXTENSION_VARIANT_TYPE_PACKED_##TYPE##_ARRAY,       \
              GDExtensionInterfacePacked##Name##ArrayOperatorIndex, \
              GDExtensionInterfacePacked##Name##ArrayOperatorIndexConst>(name)
  ROLLBACK_PACKED(BYTE, Byte, "byte");
  ROLLBACK_PACKED(INT32, Int32, "int32");
  ROLLBACK_PACKED(INT64, Int64, "int64");
  ROLLBACK_PACKED(FLOAT32, Float32, "float32");
  ROLLBACK_PACKED(FLOAT64, Float64, "float64");
  ROLLBACK_PACKED(VECTOR2, Vector2, "vector2");
  ROLLBACK_PACKED(VECTOR3, Vector3, "vector3");
  ROLLBACK_PACKED(VECTOR4, Vector4, "vector4");
  ROLLBACK_PACKED(COLOR, Color, "color");
#undef ROLLBACK_PACKED
}

}  // namespace

bool Engine::load(GDExtensionInterfaceGetProcAddress find, GDExtensionClassLibraryPtr own_library) {
  library = own_library;
  FunctionFinder need(find);
  need(copy, "variant_new_copy");
  need(destroy, "variant_destroy");
  need(construct, "variant_construct");
  need(type_of, "variant_get_type");
  need(type_name, "variant_get_type_name");
  need(stringify, "variant_stringify");
  need(call, "variant_call");
  need(get_named, "variant_get_named");
  need(set_named, "variant_set_named");
  need(instance_id, "variant_get_object_instance_id");
  need(string_from_utf8, "string_new_with_utf8_chars_and_len2");
  need(string_from_utf32, "string_new_with_utf32_chars_and_len");
  need(string_to_utf8, "string_to_utf8_chars");
  need(string_to_utf32, "string_to_utf32_chars");
  need(string_at, "string_operator_index_const");
  need(name_from_latin1, "string_name_new_with_latin1_chars");
  need(array_at, "array_operator_index");
  need(array_at_const, "array_operator_index_const");
  need(array_set_typed, "array_set_typed");
  need(dictionary_at, "dictionary_operator_index");
  need(dictionary_set_typed, "dictionary_set_typed");
  need(construct_object, "classdb_construct_object2");
  need(register_class, "classdb_register_extension_class5");
  need(register_method, "classdb_register_extension_class_method");
  need(unregister_class, "classdb_unregister_extension_class");
  need(set_instance, "object_set_instance");
  need(set_binding, "object_set_instance_binding");
  need(get_binding, "object_get_instance_binding");
  need(object_from_id, "object_get_instance_from_id");
  find_packed_arrays(need);

  GDExtensionInterfaceGetVariantFromTypeConstructor wrapper_of = nullptr;
  GDExtensionInterfaceGetVariantGetInternalPtrFunc unwrapper_of = nullptr;
  GDExtensionInterfaceVariantGetPtrDestructor destructor_of = nullptr;
  need(wrapper_of, "get_variant_from_type_constructor");
  need(unwrapper_of, "variant_get_ptr_internal_getter");
  need(destructor_of, "variant_get_ptr_destructor");
  if (!need.complete()) {
    return false;
  }
  destroy_string = destructor_of(GDEXTENSION_VARIANT_TYPE_STRING);
  for (std::size_t type = GDEXTENSION_VARIANT_TYPE_BOOL; type < type_count; ++type) {
    wrap[type] = wrapper_of(static_cast<Type>(type));
    unwrap[type] = unwrapper_of(static_cast<Type>(type));
  }
  return true;
}

}  // namespace rollback::godot
