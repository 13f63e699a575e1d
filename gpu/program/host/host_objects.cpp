#include "gpu/program/host/host_objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "gpu/base/text.h"
#include "gpu/model/address_map.h"

namespace stridescope::program {
namespace {

constexpr size_t most_host_objects = 32;
constexpr size_t most_pointers_an_object = 6;
constexpr int64_t most_elements_opened = 3;

std::string host_type_text(const HostType& type) {
  if (type.is_pointer()) return host_type_text(type.target()) + (type.is_reference() ? "&" : "*");
  const std::vector<int64_t> extents = type.extents();
  if (extents.empty())
    return type.name().empty() ? (type.is_record() ? "struct" : "void") : shortened(type.name(), 40);
  std::string text = host_type_text(type.target());
  for (const int64_t extent : extents) text += fmt::format("[{}]", extent);
  return text;
}

class ObjectFinder {
 public:
  ObjectFinder(HostProcess& process, KnownMembers& members) : process_(process), members_(members) {}

  void add_variable(const HostVariable& variable, uint64_t address, bool is_involved) {
    if (is_known(address)) return;
    HostObject object{std::string(variable.name), host_type_text(variable.type), address,
                      static_cast<int64_t>(variable.size_bytes)};
    std::vector<HostType> targets;
    add_pointers(object, variable.type, "", 0, targets);
    if (is_involved || !object.pointers.empty() || !variable.type.extents().empty())
      add(std::move(object), targets);
  }

  void add_lead(uint64_t address, const HostType& element) {
    if (address == 0 || address_map::is_device(address)) return;
    leads_.emplace_back(address, element);
  }

  // Each block may lead to more.
  void follow_leads() {
    while (!leads_.empty()) {
      std::erase_if(leads_, [&](const auto& lead) { return is_known(lead.first); });
      const auto leads = std::exchange(leads_, {});
      std::vector<HostAddress> addresses(leads.size());
      std::ranges::transform(leads, addresses.begin(), [](const auto& lead) { return lead.first; });
      const std::vector<protocol::Span> blocks = process_.heap_blocks_around(addresses);
      for (size_t n = 0; n < leads.size(); ++n) add_block(blocks[n], leads[n].first, leads[n].second);
    }
  }

  std::vector<HostObject> take() { return std::move(objects_); }

 private:
  void add_block(protocol::Span block, uint64_t address, const HostType& element) {
    if (block.size_bytes == 0 || is_known(address)) return;
    HostObject object{"", "", block.address, static_cast<int64_t>(block.size_bytes)};
    std::vector<HostType> targets;
    if (const auto element_bytes = static_cast<int64_t>(element.size_bytes());
        element_bytes > 0 && address == block.address) {
      const int64_t count = object.size_bytes / element_bytes;
      object.type = host_type_text(element) + (count == 1 ? "" : fmt::format("[{}]", count));
      for (int64_t n = 0; n < std::min(count, most_elements_opened); ++n)
        add_pointers(object, element, count == 1 ? "" : fmt::format("[{}]", n), n * element_bytes, targets);
    }
    add(std::move(object), targets);
  }

  [[nodiscard]] bool is_known(uint64_t address) const {
    return objects_.size() >= most_host_objects ||
           std::ranges::any_of(objects_, [&](const HostObject& object) { return object.holds(address); });
  }

  void add(HostObject object, const std::vector<HostType>& targets) {
    for (size_t n = 0; n < targets.size(); ++n) add_lead(object.pointers[n].value, targets[n]);
    objects_.push_back(std::move(object));
  }

  void add_pointers(HostObject& object, const HostType& type, const std::string& member, int64_t offset_bytes,
                    std::vector<HostType>& targets) {
    if (object.pointers.size() == most_pointers_an_object) return;
    const std::vector<int64_t> extents = type.extents();
    if (type.is_pointer()) {
      // Streams, events and files are pointers only in name.
      if (type.target().is_record() &&
          (type.target().size_bytes() == 0 || type.target().name().starts_with("_IO")))
        return;
      const auto value = process_.read_value<uint64_t>(object.address + static_cast<uint64_t>(offset_bytes));
      if (!value) return;
      object.pointers.push_back({member, offset_bytes, *value});
      targets.push_back(type.target());
    } else if (extents.size() == 1) {
      for (int64_t n = 0; n < std::min(extents[0], most_elements_opened); ++n)
        add_pointers(object, type.target(), fmt::format("{}[{}]", member, n),
                     offset_bytes + n * static_cast<int64_t>(type.target().size_bytes()), targets);
    } else if (type.is_record()) {
      const auto [entry, is_new] = members_.try_emplace(type.identity());
      if (is_new) entry->second = type.members();
      for (const HostMember& inner : entry->second) {
        // Of a library's own members, only where a vector's elements start tells anything.
        const bool is_hidden = inner.name.empty() || inner.name.starts_with('_');
        if (is_hidden && inner.type.is_pointer() && !object.pointers.empty() &&
            object.pointers.back().member == member)
          continue;
        add_pointers(object, inner.type, is_hidden ? member : fmt::format("{}.{}", member, inner.name),
                     offset_bytes + static_cast<int64_t>(inner.offset_bytes), targets);
      }
    }
  }

  HostProcess& process_;
  KnownMembers& members_;
  std::vector<HostObject> objects_;
  std::vector<std::pair<uint64_t, HostType>> leads_;
};

}  // namespace

std::vector<HostObject> find_host_objects(HostProcess& process, const CallStack& stack,
                                          std::span<const uint64_t> involved, KnownMembers& members) {
  ObjectFinder finder(process, members);
  for (const uint64_t address : involved) {
    if (const auto placed = stack.variable_around(address))
      finder.add_variable(*placed->variable, placed->address, true);
  }
  for (const StackFrame& frame : stack.frames()) {
    if (frame.activation->source == nullptr) continue;
    for (const HostVariable& variable : std::views::reverse(frame.activation->variables)) {
      const bool is_declared = variable.is_parameter || variable.line <= frame.activation->line;
      if (is_declared && variable.name != "argv" && !variable.name.starts_with("__"))
        finder.add_variable(variable, frame.base + variable.position, false);
    }
  }
  finder.follow_leads();
  for (const uint64_t address : involved) finder.add_lead(address, {});
  finder.follow_leads();
  return finder.take();
}

}  // namespace stridescope::program
