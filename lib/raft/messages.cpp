#include "raft/messages.h"

#include <limits>

#include "protocol/codec.h"

namespace klog::raft {
namespace {

// Far beyond any real one, and far enough below the limit of the type for arithmetic.
constexpr Term highest_term{std::numeric_limits<std::int32_t>::max() / 2};
constexpr Index highest_index{std::numeric_limits<std::int64_t>::max() / 2};

bool is_sound(Index index) { return index >= Index{} && index <= highest_index; }
bool is_sound(const Membership& membership) { return membership.cluster && !membership.voters.empty(); }
bool is_sound(const Position& position, Term term) {
  if (position.index == Index{}) return position.term == Term{};
  return is_sound(position.index) && position.term > Term{} && position.term <= term;
}

bool is_sound(const Append& append, Term term) {
  if (!is_sound(append.previous, term) || !is_sound(append.commit)) return false;
  Position last = append.previous;
  for (const Entry& entry : append.entries) {
    if (entry.term < last.term) return false;
    last = {entry.term, last.index + 1};
    if (!is_sound(last, term)) return false;
    if (entry.membership ? !is_sound(*entry.membership) : last.index == Index{1}) return false;
  }
  return true;
}

bool is_sound(const SnapshotChunk& chunk, Term term) {
  return chunk.part.last.index > Index{} && is_sound(chunk.part.last, term) && is_sound(chunk.part.membership) &&
         chunk.offset <= chunk.total_size && chunk.part.data.size() <= chunk.total_size - chunk.offset;
}

bool is_sound(const Ack& ack, Term /*term*/) {
  return is_sound(ack.synced) && is_sound(ack.resend_after.value_or(Index{}));
}
bool is_sound(const VoteRequest& request, Term term) { return is_sound(request.last, term); }
bool is_sound(const VoteReply& /*reply*/, Term /*term*/) { return true; }
bool is_sound(const TakeOver& /*order*/, Term /*term*/) { return true; }
bool is_sound(const Referral& referral, Term /*term*/) { return is_sound(referral.as_of); }

}  // namespace

Payload encode(const Message& message) { return protocol::encode_own(message); }

Result<Message> decode_message(const Bytes& bytes) {
  Message message = KLOG_TRY(protocol::decode_own<Message>(bytes));
  const bool sound = message.term >= Term{} && message.term <= highest_term &&
                     std::visit([&](const auto& body) { return is_sound(body, message.term); }, message.body);
  if (!sound) return fail(ErrorCode::corrupt_message, "a Raft message holds impossible values");
  return message;
}

}  // namespace klog::raft
