// The XML of S3's answers, and the shared credentials file.
#include "fuzz/target.h"
#include "tiered/stores/credentials.h"
#include "tiered/stores/xml.h"

namespace klog::fuzz {
namespace {

void run_s3_text(std::string_view input) {
  namespace xml = tiered::stores::xml;
  for (const std::string_view element : xml::elements(input, "Contents")) {
    KLOG_ASSERT(xml::text(element, "Key").size() <= element.size());
  }
  KLOG_ASSERT(xml::text(fmt::format("<Key>{}</Key>", xml::escape(input)), "Key") == input);
  const auto found = tiered::stores::parse_credentials(input, "default");
  if (accepted(found)) KLOG_ASSERT((found->key_id + found->secret + found->token).find_first_of("\r\n") == input.npos);
}

Seeds s3_text_seeds() {
  return {
      "<List xmlns=\"s3\"><Contents><Key>a&amp;&#34;&#x41;</Key></Contents><Contents ><Key/></Contents></List>",
      "\xef\xbb\xbf# note\r\n[default]\naws_access_key_id = A ; note\naws_secret_access_key=B\naws_session_token=C"};
}

}  // namespace

const Target s3_text{"s3_text", run_s3_text, s3_text_seeds};

}  // namespace klog::fuzz
