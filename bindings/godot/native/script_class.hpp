#pragma once

// Shows a C++ class to GDScript. A method that returns a failed Result gives null there, and the
// object's `last_error` method then has the code and the message.

#include <functional>
#include <memory>
#include <type_traits>

#include <rollback/result.hpp>

#include "value.hpp"

namespace rollback::godot {

template <class T>
class ScriptClass {
public:
  explicit ScriptClass(const char* name) {
    class_name = name;
    GDExtensionClassCreationInfo5 info{};
    info.is_exposed = 1;
    info.create_instance_func = create;
    info.free_instance_func = [](void*, void* instance) { delete static_cast<Handle*>(instance); };
    engine.register_class(engine.library, Name(name).get(), Name("RefCounted").get(), &info);
    add("last_error", [](void*, void* instance, const void* const*, GDExtensionInt, void* result,
                         GDExtensionCallError*) {
      *static_cast<Value*>(result) = (*static_cast<Handle*>(instance))->last_error;
    });
  }

  static void remove() { engine.unregister_class(engine.library, Name(class_name).get()); }

  /// `Function` is a method of T, or a function whose first parameter is a T.
  template <auto Function>
  ScriptClass& method(const char* name) {
    add(name, call<Function>);
    return *this;
  }

  /// The T in a script's object, or null if that is something else.
  static T* find(const Value& object) {
    void* pointer = object.type() == GDEXTENSION_VARIANT_TYPE_OBJECT
                        ? engine.object_from_id(engine.instance_id(&object))
                        : nullptr;
    void* instance = pointer != nullptr ? engine.get_binding(pointer, token(), nullptr) : nullptr;
    return instance != nullptr ? &(*static_cast<Handle*>(instance))->object : nullptr;
  }

private:
  struct Instance {
    T object;
    Value last_error;
  };
  using Handle = std::shared_ptr<Instance>;

  static inline const char* class_name = nullptr;

  static void* token() { return static_cast<void*>(&class_name); }

  static void* create(void* /*class_data*/, GDExtensionBool /*notify*/) {
    static constexpr GDExtensionInstanceBindingCallbacks no_callbacks{};
    static const Name base("RefCounted");
    static const Name own(class_name);
    void* object = engine.construct_object(base.get());
    auto* handle = new Handle(std::make_shared<Instance>());
    engine.set_instance(object, own.get(), handle);
    engine.set_binding(object, token(), handle, &no_callbacks);
    return object;
  }

  static void add(const char* name, GDExtensionClassMethodCall function) {
    constexpr std::uint32_t nil_is_variant = 1U << 17U;
    const Name method_name(name);
    const Name unnamed("");
    const Value no_hint{std::string_view("")};
    GDExtensionPropertyInfo returns{.type = GDEXTENSION_VARIANT_TYPE_NIL,
                                    .name = unnamed.get(),
                                    .class_name = unnamed.get(),
                                    .hint = 0,
                                    .hint_string = no_hint.inner(),
                                    .usage = nil_is_variant};
    GDExtensionClassMethodInfo info{};
    info.name = method_name.get();
    info.call_func = function;
    info.method_flags = GDEXTENSION_METHOD_FLAG_NORMAL | GDEXTENSION_METHOD_FLAG_VARARG;
    info.has_return_value = 1;
    info.return_value_info = &returns;
    engine.register_method(engine.library, Name(class_name).get(), &info);
  }

  template <auto Function, class... Arguments>
  static constexpr std::size_t arity() {
    if constexpr (std::is_invocable_v<decltype(Function), T&, Arguments...>) {
      return sizeof...(Arguments);
    } else {
      return arity<Function, Arguments..., const Value&>();
    }
  }

  template <class Returned>
  static Value returned(Instance& /*instance*/, Returned value) {
    return value;
  }

  template <class Returned>
  static Value returned(Instance& instance, Result<Returned> result) {
    if (!result) {
      instance.last_error = Value::dictionary(
          {{"code", to_string(result.error().code())}, {"message", result.error().message()}});
      return {};
    }
    if constexpr (std::is_void_v<Returned>) {
      return true;
    } else {
      return std::move(*result);
    }
  }

  template <auto Function>
  static void call(void* /*method_data*/, void* handle, const void* const* arguments,
                   GDExtensionInt count, void* result, GDExtensionCallError* error) {
    constexpr std::size_t wanted = arity<Function>();
    if (std::cmp_not_equal(count, wanted)) {
      error->error = std::cmp_less(count, wanted) ? GDEXTENSION_CALL_ERROR_TOO_FEW_ARGUMENTS
                                                  : GDEXTENSION_CALL_ERROR_TOO_MANY_ARGUMENTS;
      error->expected = wanted;
      return;
    }
    // A copy, since a script that this call runs may drop the last reference to the object.
    const Handle instance = *static_cast<Handle*>(handle);
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      *static_cast<Value*>(result) = returned(
          *instance,
          std::invoke(Function, instance->object, *static_cast<const Value*>(arguments[Index])...));
    }(std::make_index_sequence<wanted>());
  }
};

}  // namespace rollback::godot
