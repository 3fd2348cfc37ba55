#include "src/memory/page_versions.hpp"

#include <cstring>
#include <utility>

#include "src/basics/assert.hpp"

namespace rollback::detail {
namespace {

constexpr std::uint32_t saves_that_are_lately = 3;
constexpr std::uint64_t saves_between_comparisons = 16;

std::uint64_t most_versions(std::size_t region_size, std::size_t states) noexcept {
  return 1 + (std::uint64_t{pages_in(region_size)} * (states + 1));
}

}  // namespace

PageVersions::PageVersions(std::span<std::byte> region, WriteWatch& watch, std::size_t states,
                           std::size_t spare_bytes) noexcept
    : region_(region),
      watch_(watch),
      policy_(pages_in(region.size()), watch.fault_cost()),
      written_(arena_, pages_in(region.size())),
      pages_(arena_.take<Page>(pages_in(region.size()))),
      terms_(arena_.take<Term>(pages_.size())),
      copied_saves_(arena_.take<std::uint64_t>(pages_.size())),
      states_(arena_.take<State>(states)),
      versions_(most_versions(region.size(), states) * sizeof(Version)),
      contents_(most_versions(region.size(), states) * page_size),
      spare_bytes_(spare_bytes),
      copy_(region.size() + spare_bytes),
      hash_of_zeros_(out_of_memory() ? Checksum() : checksum_of(bytes_of(0, 0))) {}

bool PageVersions::out_of_memory() const noexcept {
  return arena_.failed() || versions_.bytes().empty() || contents_.bytes().empty() ||
         copy_.bytes().empty();
}

void PageVersions::save(Frame frame) noexcept {
  ROLLBACK_ASSERT(count_ < states_.size() && (count_ == 0 || state(count_ - 1).frame < frame));
  const bool arm = policy_.due();
  written_.clear();
  watch_.collect(written_, arm);
  // Nobody has watched for us before the first save.
  if (saves_ == 0) {
    written_.fill();
  }
  State& saved = state(count_++) = {.frame = frame, .save = ++saves_};
  // While nearly everything changes, comparing only adds to the copying.
  const bool compares = !mostly_changing() || saves_ % saves_between_comparisons == 0;
  ArmingPolicy::Save counts;
  written_.for_each([&](std::size_t page) {
    const Bytes now = page_of(region_, page);
    if (compares &&
        std::memcmp(now.data(), bytes_of(pages_[page].newest, page).data(), now.size()) == 0) {
      ++counts.unchanged;
      return;
    }
    const auto number = static_cast<std::uint32_t>(saves_);
    ++counts.changed;
    counts.changed_again +=
        number - std::exchange(pages_[page].changed_in, number) <= saves_that_are_lately ? 1U : 0U;
    add_version(page, saved);
  });
  policy_.note_save(saves_ == 1 ? ArmingPolicy::Save() : counts, arm);
  full_saves_ = saves_ > 1 && counts.changed > pages_.size() * 7 / 8 ? full_saves_ + 1 : 0;
  if (count_ == 1) {
    drop_undo_records(saved);
  }
}

void PageVersions::add_version(std::size_t page, State& state) noexcept {
  const Index index =
      first_free_ != 0 ? std::exchange(first_free_, version(first_free_).next) : first_unused_++;
  version(index) = {.save = state.save,
                    .page = static_cast<std::uint32_t>(page),
                    .older = std::exchange(pages_[page].newest, index),
                    .next = std::exchange(state.first_version, index)};
  const Bytes now = page_of(region_, page);
  std::memcpy(bytes_of(index, page).data(), now.data(), now.size());
}

void PageVersions::load(Frame frame) noexcept {
  written_.clear();
  watch_.collect(written_, watch_.fault_cost() == 0);
  std::size_t undone = 0;
  for (; state(count_ - 1).frame > frame; --count_, ++undone) {
    for (Index index = state(count_ - 1).first_version; index != 0;) {
      const Version undo = version(index);
      pages_[undo.page].newest = undo.older;
      written_.insert(undo.page);
      free(std::exchange(index, undo.next));
    }
  }
  ROLLBACK_ASSERT(count_ > 0 && state(count_ - 1).frame == frame);
  std::size_t put_back = 0;
  // Writing an equal page would give a page of zeros memory, and costs more than reading it.
  written_.for_each([&](std::size_t page) {
    const Bytes then = bytes_of(pages_[page].newest, page);
    std::byte* const now = page_of(region_, page).data();
    if (mostly_changing() || std::memcmp(now, then.data(), then.size()) != 0) {
      if (watch_.fault_cost() > 0) {
        watch_.expect(page * page_size, (page * page_size) + then.size());
      }
      std::memcpy(now, then.data(), then.size());
      ++put_back;
    }
  });
  policy_.note_load(undone + 1, put_back);
}

void PageVersions::drop_before(Frame frame) noexcept {
  while (count_ > 0 && state(0).frame < frame) {
    oldest_ = (oldest_ + 1) % states_.size();
    if (--count_ > 0) {
      drop_undo_records(state(0));
    }
  }
}

void PageVersions::drop_undo_records(State& state) noexcept {
  for (Index index = std::exchange(state.first_version, 0); index != 0;
       index = version(index).next) {
    if (const Index older = std::exchange(version(index).older, 0); older != 0) {
      free(older);
    }
  }
}

void PageVersions::free(Index index) noexcept {
  version(index).next = std::exchange(first_free_, index);
}

Checksum PageVersions::sum(Frame frame) noexcept {
  const std::uint64_t save = save_of(frame);
  Checksum total;
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    const Index index = version_in(save, page);
    if (Term& term = terms_[page]; term.save != version(index).save) {
      const Bytes bytes = bytes_of(index, page);
      const bool is_known = index == 0 && bytes.size() == bytes_of(0, 0).size();
      term = {version(index).save,
              term_of_page(page, is_known ? hash_of_zeros_ : checksum_of(bytes))};
    }
    add_term(total, terms_[page].value);
  }
  return total;
}

std::span<std::byte> PageVersions::copy(Frame frame) noexcept {
  const std::uint64_t save = save_of(frame);
  for (std::size_t page = 0; page < pages_.size(); ++page) {
    const Index index = version_in(save, page);
    if (std::exchange(copied_saves_[page], version(index).save) != version(index).save) {
      const Bytes bytes = bytes_of(index, page);
      std::memcpy(&copy_.bytes()[page * page_size], bytes.data(), bytes.size());
    }
  }
  return copy_.bytes().first(region_.size() + spare_bytes_);
}

std::uint64_t PageVersions::save_of(Frame frame) const noexcept {
  std::size_t age = 0;
  while (age + 1 < count_ && state(age).frame < frame) {
    ++age;
  }
  ROLLBACK_ASSERT(count_ > 0 && state(age).frame == frame);
  return state(age).save;
}

PageVersions::Index PageVersions::version_in(std::uint64_t save, std::size_t page) const noexcept {
  Index index = pages_[page].newest;
  while (version(index).save > save) {
    index = version(index).older;
  }
  return index;
}

}  // namespace rollback::detail
