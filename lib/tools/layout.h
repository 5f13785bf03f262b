// Turns Kafka's wire encoding straight into JSON, for records that klog only ever prints and so has no struct for.
//
// A layout lists fields in wire order, with one blank between them: "id:i32 rack@1:str hosts#0:[{name:str port:u16}]".
// `@1` is the first version that has the field, and `#0` its tag. A type is bool, i8, i16, u16, i32, i64, f64, uuid,
// str, bytes, [TYPE] or {LAYOUT}.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "protocol/wire.h"

namespace klog::tools {

// An object, or nothing if `bytes` are not exactly that. Tagged fields that were not sent or are not known are left
// out, and of bytes only the size is told.
std::optional<std::string> json_by_layout(std::string_view layout, std::string_view bytes, protocol::Dialect dialect);

}  // namespace klog::tools
