# Checks the direction of the includes below ROOT: cmake -DROOT=. -P check_includes.cmake
cmake_minimum_required(VERSION 3.21)

# A folder may include its own files, and those of the rows above its own.
set(rows
  "include"
  "src/basics"
  "codec src/crypto"
  "sockets"
  "src/timeline src/memory"
  "src/protocol"
  "src/session"
  "src/replay src/diagnosis src/presentation"
  "src/room src/evidence"
  "src/c")

# These include only their own files and the public headers.
set(users bindings examples tools)

# In the lists below, A>B stands for a file in A that includes one in B.

# The session and its timeline know no wire format.
set(forbidden src/session>codec src/session>src/protocol/v2 src/session>src/protocol/native
  src/timeline>codec src/protocol/v2>src/protocol/native src/protocol/v2>codec/native)

set(allowed
  tools>codec
  # The command reads and prints text by the library's rules.
  tools>src/basics/numbers.hpp tools>src/basics/pasted_text.hpp tools>src/basics/printable.hpp)

# Sets `result` to whether `list` has a pair for this include.
function(is_listed result list file header)
  set(${result} FALSE PARENT_SCOPE)
  foreach(pair IN LISTS ${list})
    string(REPLACE ">" "/.*>" pattern "${pair}")
    if("${file}>${header}/" MATCHES "^${pattern}/")
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

function(folder_of result path)
  string(REGEX MATCH "^(src/)?[^/]+" folder "${path}")
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

set(above "")
foreach(row IN LISTS rows)
  string(REPLACE " " ";" row "${row}")
  foreach(folder IN LISTS row)
    set(usable_by_${folder} ${above} ${folder})
  endforeach()
  list(APPEND above ${row})
endforeach()
foreach(folder IN LISTS users)
  set(usable_by_${folder} include ${folder})
endforeach()

get_filename_component(ROOT "${ROOT}" ABSOLUTE)
set(patterns include src codec sockets ${users})
list(TRANSFORM patterns REPLACE ".+" "${ROOT}/\\0/*")
file(GLOB_RECURSE files RELATIVE "${ROOT}" ${patterns})
list(FILTER files INCLUDE REGEX "\\.[ch](pp)?$")
if(NOT files)
  message(FATAL_ERROR "${ROOT} has no sources")
endif()

foreach(file IN LISTS files)
  folder_of(folder "${file}")
  if(NOT DEFINED usable_by_${folder})
    message(SEND_ERROR "${file}: ${folder} has no row")
    continue()
  endif()
  get_filename_component(beside "${file}" DIRECTORY)
  file(STRINGS "${ROOT}/${file}" lines REGEX "^[ \t]*#[ \t]*include[ \t]*[\"<]")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^[^\"<]*[\"<]([^\">]*).*" "\\1" header "${line}")
    if(EXISTS "${ROOT}/${beside}/${header}")
      cmake_path(SET header NORMALIZE "${beside}/${header}")
    elseif(NOT EXISTS "${ROOT}/${header}")
      continue()  # It is public, or not ours.
    endif()
    folder_of(used "${header}")
    is_listed(is_forbidden forbidden "${file}" "${header}")
    is_listed(is_allowed allowed "${file}" "${header}")
    if(NOT is_allowed AND (is_forbidden OR NOT used IN_LIST usable_by_${folder}))
      message(SEND_ERROR "${file} may not include ${header}")
    endif()
  endforeach()
endforeach()
