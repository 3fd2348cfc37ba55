#pragma once

// The functions of Godot that the extension calls.

#include <array>

#include <gdextension_interface.h>

namespace rollback::godot {

using Type = GDExtensionVariantType;

inline constexpr std::size_t type_count = GDEXTENSION_VARIANT_TYPE_VARIANT_MAX;

struct Engine {
  /// False if this Godot lacks one of the functions.
  bool load(GDExtensionInterfaceGetProcAddress find, GDExtensionClassLibraryPtr own_library);

  GDExtensionClassLibraryPtr library;

  GDExtensionInterfaceVariantNewCopy copy;
  GDExtensionInterfaceVariantDestroy destroy;
  GDExtensionInterfaceVariantConstruct construct;
  GDExtensionInterfaceVariantGetType type_of;
  GDExtensionInterfaceVariantGetTypeName type_name;
  GDExtensionInterfaceVariantStringify stringify;
  GDExtensionInterfaceVariantCall call;
  GDExtensionInterfaceVariantGetNamed get_named;
  GDExtensionInterfaceVariantSetNamed set_named;
  GDExtensionInterfaceVariantGetObjectInstanceId instance_id;

  GDExtensionInterfaceStringNewWithUtf8CharsAndLen2 string_from_utf8;
  GDExtensionInterfaceStringNewWithUtf32CharsAndLen string_from_utf32;
  GDExtensionInterfaceStringToUtf8Chars string_to_utf8;
  GDExtensionInterfaceStringToUtf32Chars string_to_utf32;
  GDExtensionInterfaceStringOperatorIndexConst string_at;
  GDExtensionInterfaceStringNameNewWithLatin1Chars name_from_latin1;
  GDExtensionPtrDestructor destroy_string;

  GDExtensionInterfaceArrayOperatorIndex array_at;
  GDExtensionInterfaceArrayOperatorIndexConst array_at_const;
  GDExtensionInterfaceArraySetTyped array_set_typed;
  GDExtensionInterfaceDictionaryOperatorIndex dictionary_at;
  GDExtensionInterfaceDictionarySetTyped dictionary_set_typed;

  GDExtensionInterfaceClassdbConstructObject2 construct_object;
  GDExtensionInterfaceClassdbRegisterExtensionClass5 register_class;
  GDExtensionInterfaceClassdbRegisterExtensionClassMethod register_method;
  GDExtensionInterfaceClassdbUnregisterExtensionClass unregister_class;
  GDExtensionInterfaceObjectSetInstance set_instance;
  GDExtensionInterfaceObjectSetInstanceBinding set_binding;
  GDExtensionInterfaceObjectGetInstanceBinding get_binding;
  GDExtensionInterfaceObjectGetInstanceFromId object_from_id;

  // By type.
  std::array<GDExtensionVariantFromTypeConstructorFunc, type_count> wrap;
  std::array<GDExtensionVariantGetInternalPtrFunc, type_count> unwrap;
  std::array<void* (*)(void* array), type_count> packed_data;
  std::array<const void* (*)(const void* array), type_count> packed_data_const;
};

/// Filled in when Godot loads the extension.
inline Engine engine{};

}  // namespace rollback::godot
