# The two WebAssembly modules of the npm package. scripts/web-package builds them, and the rest.
# The generator needs node 22.18 or later on the path.
set(generated "${CMAKE_CURRENT_SOURCE_DIR}/src/generated")
file(GLOB users CONFIGURE_DEPENDS src/*.ts src/full/*.ts)
file(GLOB headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/rollback/c/*.h")
add_custom_command(OUTPUT "${generated}/c.ts"
  BYPRODUCTS "${generated}/layouts.cpp" "${generated}/lean.txt" "${generated}/full.txt"
  COMMAND node "${CMAKE_CURRENT_SOURCE_DIR}/tools/generate.ts"
  DEPENDS tools/generate.ts ${users} ${headers})
add_custom_target(rollback_web_declarations DEPENDS "${generated}/c.ts")

foreach(module lean full)
  set(target rollback_web_${module})
  add_executable(${target} EXCLUDE_FROM_ALL "${generated}/layouts.cpp")
  add_dependencies(${target} rollback_web_declarations)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME rollback RUNTIME_OUTPUT_DIRECTORY ${module} LINK_DEPENDS "${generated}/${module}.txt")
  target_link_libraries(${target} PRIVATE rollback::c)
  target_link_options(${target} PRIVATE --no-entry -sEXPORT_ES6 -sFILESYSTEM=0 -sDYNAMIC_EXECUTION=0
    -sALLOW_MEMORY_GROWTH -sALLOW_TABLE_GROWTH -sSTACK_SIZE=1MB -sMALLOC=emmalloc -sTEXTDECODER=2
    -sINCOMING_MODULE_JS_API=locateFile "-sEXPORTED_FUNCTIONS=@${generated}/${module}.txt"
    -sEXPORTED_RUNTIME_METHODS=HEAPU8,addFunction,stackAlloc,stackRestore,stackSave,stringToUTF8OnStack,UTF8ToString)
endforeach()
