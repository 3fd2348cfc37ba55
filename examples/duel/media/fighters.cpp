#include "media/fighters.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>

#include "rules/moves.hpp"

namespace duel {
namespace {

namespace joint {
enum : std::size_t {
  hip,
  chest,
  head,
  elbow,
  hand,
  far_elbow,
  far_hand,
  knee,
  foot,
  far_knee,
  far_foot,
  count
};
}

// Each joint in pixels from the feet, forwards and up.
using Pose = std::array<Point, joint::count>;

// clang-format off
namespace pose {
//                        hip       chest     head       elbow     hand      far elbow far hand  knee      foot      far knee  far foot
constexpr Pose stand     {{{-2,41}, {1,63},   {4,80},    {-4,51},  {9,56},   {14,55},  {22,67},  {-9,22},  {-15,4},  {11,24},  {13,4}}};
constexpr Pose stride    {{{-1,43}, {2,64},   {5,81},    {-3,52},  {10,57},  {15,56},  {22,68},  {5,24},   {4,6},    {2,23},   {-6,4}}};
constexpr Pose crouch    {{{-8,16}, {1,32},   {7,47},    {-2,22},  {11,26},  {14,25},  {21,35},  {4,13},   {-13,4},  {13,20},  {14,4}}};
constexpr Pose jump      {{{-3,38}, {1,61},   {4,79},    {-10,54}, {0,48},   {14,62},  {20,75},  {9,27},   {-6,15},  {16,41},  {11,22}}};
constexpr Pose guard     {{{-4,40}, {-4,62},  {-3,78},   {11,57},  {12,76},  {15,61},  {16,82},  {-11,22}, {-17,4},  {9,23},   {13,4}}};
constexpr Pose low_guard {{{-9,16}, {-4,32},  {-2,47},   {11,24},  {13,42},  {16,20},  {18,35},  {3,13},   {-13,4},  {12,19},  {14,4}}};
constexpr Pose punch     {{{2,39},  {10,61},  {12,79},   {29,63},  {47,64},  {-4,52},  {6,50},   {-8,21},  {-20,4},  {18,24},  {17,4}}};
constexpr Pose sweep     {{{12,14}, {-3,28},  {-6,44},   {-13,18}, {-17,5},  {10,34},  {19,40},  {42,11},  {71,8},   {20,22},  {4,4}}};
constexpr Pose gather    {{{-5,38}, {-7,60},  {-4,77},   {-19,52}, {-13,43}, {-2,49},  {-11,48}, {-12,21}, {-20,4},  {10,23},  {15,4}}};
constexpr Pose cast      {{{0,36},  {8,57},   {12,74},   {18,48},  {31,45},  {20,56},  {32,55},  {-11,19}, {-24,4},  {18,23},  {18,4}}};
constexpr Pose hurt      {{{-2,40}, {-11,60}, {-19,75},  {-3,49},  {9,46},   {2,66},   {13,73},  {-8,22},  {-16,4},  {10,25},  {17,7}}};
constexpr Pose fallen    {{{-8,8},  {-31,9},  {-49,9},   {-22,5},  {-10,4},  {-40,19}, {-54,20}, {11,8},   {29,4},   {7,21},   {20,4}}};
}  // namespace pose
// clang-format on

Pose blend(const Pose& from, const Pose& to, double share) {
  const auto between = [&](int first, int second) {
    return static_cast<int>(std::lround(first + ((second - first) * std::clamp(share, 0.0, 1.0))));
  };
  Pose mixed{};
  for (std::size_t index = 0; index < mixed.size(); ++index) {
    mixed[index] = {between(from[index].x, to[index].x), between(from[index].y, to[index].y)};
  }
  return mixed;
}

// The limb is fully out on the frames in which it can hit.
Pose swing(const Pose& rest, const Pose& ready, const Pose& out, const Move& move, double frame) {
  if (frame < move.startup) {
    return blend(blend(rest, ready, frame / 4), out, 1 - ((move.startup - frame) / 4));
  }
  return blend(rest, out, 1.5 * (move.length() - frame) / move.recovery);
}

Pose pose_of(const Fighter& fighter) {
  const double frame = fighter.action_frame;
  const Pose& upright = fighter.position.y > 0 ? pose::jump : pose::stand;
  switch (fighter.action) {
    case Action::stand:
      return blend(pose::stand, pose::crouch, 0.04 - (0.04 * std::cos(frame / 9)));
    case Action::walk:
      return blend(pose::stand, pose::stride, 0.5 - (0.5 * std::cos(frame / 3)));
    case Action::crouch:
      return pose::crouch;
    case Action::jump:
      return upright;
    case Action::guard_high:
    case Action::block_stun_high:
      return pose::guard;
    case Action::guard_low:
    case Action::block_stun_low:
      return pose::low_guard;
    case Action::punch: {
      Pose out = pose::punch;
      if (fighter.position.y > 0) {
        std::copy(upright.begin() + joint::knee, upright.end(), out.begin() + joint::knee);
      }
      return swing(upright, upright, out, punch, frame);
    }
    case Action::sweep:
      return swing(pose::crouch, pose::crouch, pose::sweep, sweep, frame);
    case Action::cast:
      return swing(pose::stand, pose::gather, pose::cast, fireball, frame);
    case Action::hit_stun:
      return blend(upright, pose::hurt, (fighter.stun_frames - frame) / 6);
    case Action::knocked_out:
      break;
  }
  return blend(pose::hurt, pose::fallen, frame / 16);
}

struct Look {
  std::array<Color, 2> outfits;
  Color skin;
  Color trousers;
  int chest;  // Radii.
  int limb;
  int fist;
};

// In the order of Character.
constexpr std::array<Look, 3> looks{{
    {{{{248, 156, 40}, {236, 232, 220}}}, {236, 188, 144}, {168, 72, 44}, 9, 4, 4},
    {{{{48, 204, 188}, {244, 120, 188}}}, {250, 212, 180}, {52, 76, 148}, 7, 3, 3},
    {{{{224, 52, 60}, {120, 196, 72}}}, {176, 116, 80}, {84, 92, 116}, 12, 5, 7},
}};

Color darker(Color color) {
  const auto dim = [](std::uint8_t value) { return static_cast<std::uint8_t>(value * 3 / 4); };
  return {dim(color.red), dim(color.green), dim(color.blue)};
}

struct Stroke {
  Point from;
  Point to;
  int radius;
  Color color;
};

}  // namespace

void draw_fighter(Canvas& canvas, Point feet, const Fighter& fighter, Character character,
                  bool second_outfit) {
  const Pose body = pose_of(fighter);
  const Look& look = looks.at(static_cast<std::size_t>(character));
  const Color outfit = look.outfits[second_outfit ? 1 : 0];
  const Color fist = character == Character::brawler ? outfit : look.skin;
  const Color sleeve = character == Character::monk ? outfit : look.skin;
  const auto at = [&](std::size_t index, int forwards = 0, int up = 0) {
    return Point{feet.x + (fighter.facing * (body[index].x + forwards)),
                 feet.y - body[index].y - up};
  };
  // Strokes with one outline around them all.
  const auto part = [&](std::initializer_list<Stroke> strokes) {
    for (const Stroke& stroke : strokes) {
      canvas.stroke(stroke.from, stroke.to, stroke.radius + 1, color::ink);
    }
    for (const Stroke& stroke : strokes) {
      canvas.stroke(stroke.from, stroke.to, stroke.radius, stroke.color);
    }
  };
  const auto leg = [&](std::size_t knee, std::size_t foot, Color cloth) {
    part({{at(joint::hip), at(knee), look.limb + 2, cloth},
          {at(knee), at(foot, 0, 2), look.limb + 1, cloth},
          {at(foot, -1, -1), at(foot, 6, -1), 3, darker(outfit)}});
  };
  using namespace joint;

  part({{at(chest), at(far_elbow), look.limb, darker(sleeve)},
        {at(far_elbow), at(far_hand), look.limb - 1, darker(look.skin)},
        {at(far_hand), at(far_hand), look.fist, fist}});
  leg(far_knee, far_foot, darker(look.trousers));
  leg(knee, foot, look.trousers);
  part({{at(hip, 0, 3), at(chest), look.chest - 2, outfit},
        {at(chest, 0, -3), at(chest), look.chest, outfit}});
  canvas.stroke(at(hip, 3 - look.chest, 1), at(hip, look.chest - 3), 2, color::ink);

  constexpr Color hair{88, 44, 36};
  if (character == Character::monk) {
    part({{at(head), at(head), 8, look.skin}});
    for (const int bead : {-6, -2, 2, 6}) {
      canvas.disc(at(chest, bead + 1, 4 + (bead * bead / 12)), 2, hair);
    }
  } else if (character == Character::runner) {
    part({{at(head, -8, 5), at(head, -17, -3), 3, color::gold},
          {at(head, -1, 2), at(head, -1, 2), 8, color::gold},
          {at(head, 2, -2), at(head, 2, -2), 6, look.skin}});
    canvas.stroke(at(head, -8, 3), at(head, 7, 4), 1, outfit);
  } else {
    part({{at(head, -5, 8), at(head, 3, 10), 3, outfit},
          {at(head), at(head), 8, look.skin},
          {at(head, 0, -6), at(head, 5, -6), 3, hair}});
  }
  const bool eyes_shut =
      fighter.action == Action::hit_stun || fighter.action == Action::knocked_out;
  canvas.stroke(at(head, eyes_shut ? 2 : 4, 0), at(head, eyes_shut ? 6 : 4, 0), eyes_shut ? 0 : 1,
                color::ink);

  part({{at(chest, -2), at(elbow), look.limb, sleeve},
        {at(elbow), at(hand), look.limb - 1, look.skin},
        {at(hand), at(hand), look.fist, fist}});
}

}  // namespace duel
