#include <iostream>

#include "tools/commands.hpp"
#include "tools/divergence.hpp"
#include "tools/json.hpp"
#include "tools/printable.hpp"

namespace rollback::tool {
namespace {

using Kind = Divergence::Kind;

Json json_of(Frame frame) {
  return frame == no_frame ? Json() : Json(frame);
}

Json json_of(const std::vector<Difference>& differences) {
  return json_array(differences, [](const Difference& difference) {
    return Json::object(
        {{"name", printable(difference.name)}, {"a", difference.first}, {"b", difference.second}});
  });
}

Json json_of(const Divergence& found, const Replay& first, const Replay& second) {
  const std::array<std::string_view, 3> kinds{"none", "inputs", "states"};
  return Json::object({
      {"difference", kinds.at(static_cast<std::size_t>(found.kind))},
      {"frame", json_of(found.frame)},
      {"last_agreed_checksum", json_of(found.last_agreed)},
      {"first_shared_frame", json_of(found.first_shared)},
      {"last_shared_frame", json_of(found.last_shared)},
      {"inputs", json_of(found.inputs)},
      {"state_frame", json_of(found.state_frame)},
      {"fields", json_of(found.fields)},
      {"more_fields", found.more_fields},
      {"a_condition", to_string(first.info().condition)},
      {"b_condition", to_string(second.info().condition)},
      {"settings", json_of(found.settings)},
      {"metadata_differs", found.metadata_differs},
  });
}

void print(const Difference& difference) {
  std::cout << printable(difference.name) << " is " << difference.first << " in A, "
            << difference.second << " in B\n";
}

void print(Frame frame, const std::vector<Difference>& differences) {
  for (const Difference& difference : differences) {
    std::cout << "frame " << frame << ": ";
    print(difference);
  }
}

void print_terms(const Divergence& found) {
  if (!found.settings.empty()) {
    std::cout << "The files are of different matches: settings that all machines share differ.\n";
  }
  for (const Difference& setting : found.settings) {
    print(setting);
  }
  if (found.metadata_differs) {
    std::cout << "The metadata differs, so the files may be of different matches; "
                 "`rollback replay info` prints it.\n";
  }
}

void print_agreement(const Divergence& found) {
  std::cout << "The files agree on frames " << found.first_shared << " to " << found.last_shared
            << ": all inputs, and " << found.checksums_agreed << " checksums.\n";
  if (found.last_agreed == no_frame) {
    std::cout << "No state is compared: the files have no checksum of the same frame.\n";
  } else {
    std::cout << "States are compared only up to frame " << found.last_agreed
              << ", the last with a checksum in both files.\n";
  }
}

void print(const Divergence& found) {
  print_terms(found);
  if (found.kind == Kind::none) {
    print_agreement(found);
  } else if (found.kind == Kind::inputs) {
    std::cout << "The files part at frame " << found.frame << ", where the inputs differ.\n";
    print(found.frame, found.inputs);
    // A rematch can have the same settings and metadata.
    std::cout
        << "Machines in one match confirm the same inputs, so these may be different matches.\n";
  } else if (found.frame == 0) {
    std::cout << "The files part at frame 0: the games began in different states.\n";
  } else {
    // Inputs that one file lacks matter, unless the states agreed after them.
    const bool inputs_known = found.frame <= found.last_shared + 1 &&
                              (found.first_shared == 0 || found.last_agreed != no_frame);
    std::cout
        << "The files part at frame " << found.frame
        << (inputs_known
                ? ". The inputs are equal up to there, so only the states differ.\n"
                : ". The states differ, and not all the inputs before it are in both files.\n");
    if (found.last_agreed != no_frame) {
      std::cout << "The last equal checksum is that of frame " << found.last_agreed << ".\n";
    }
  }
  print(found.state_frame, found.fields);
  if (found.more_fields) {
    std::cout << "More fields differ.\n";
  } else if (found.state_frame != no_frame && found.fields.empty()) {
    std::cout << "The states of frame " << found.state_frame
              << " are equal, so Game::checksum is what differs.\n";
  } else if (found.state_frame == no_frame && found.kind == Kind::states) {
    std::cout
        << (found.both_incidents
                ? "The files hold no differing state of the same frame, so no field can be named.\n"
                : "Naming the fields takes an incident file from each machine.\n");
  }
}

}  // namespace

int replay_diff(const std::filesystem::path& first_path, const std::filesystem::path& second_path,
                Format format) {
  const Result<Replay> first = Replay::open(first_path);
  const Result<Replay> second = first ? Replay::open(second_path) : first;
  if (!second) {
    return fail(second.error().message());
  }
  for (const auto& [name, problem] : {std::pair("A", first->problem()), {"B", second->problem()}}) {
    if (!problem.empty()) {
      std::cerr << "rollback: file " << name << ": " << problem << '\n';
    }
  }
  const Result<Divergence> found = find_divergence(*first, *second);
  if (!found) {
    return fail(found.error().message());
  }
  if (format == Format::json) {
    std::cout << one_line(json_of(*found, *first, *second)) << '\n';
  } else {
    print(*found);
  }
  return found->kind == Kind::none ? exit_ok : exit_files_differ;
}

}  // namespace rollback::tool
