#include "runtime/pem.h"

#include "base/strings.h"

namespace klog {
namespace {

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char c : printable(text)) word += c == '\'' ? std::string{"'\\''"} : std::string{c};
  return word + "'";
}

}  // namespace

std::string tidy_pem(std::string_view text) {
  constexpr std::string_view opening = "-----BEGIN ", dashes = "-----";
  constexpr std::size_t line_length = 64, none = std::string_view::npos;
  std::string tidy;
  for (std::size_t begin = text.find(opening); begin != none; begin = text.find(opening)) {
    text.remove_prefix(begin + opening.size());
    const std::size_t label_end = text.find(dashes), end = text.find("-----END ");
    if (end == none || label_end + dashes.size() > end) break;
    const std::string_view label = text.substr(0, label_end);
    std::string body{text.substr(label_end + dashes.size(), end - label_end - dashes.size())};
    text.remove_prefix(end);

    tidy += fmt::format("-----BEGIN {}-----\n", label);
    if (body.contains(':')) {  // The headers of an old encrypted key, whose lines matter.
      tidy += fmt::format("{}\n", trim(body));
    } else {
      std::erase_if(body, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
      for (std::size_t at = 0; at < body.size(); at += line_length) tidy += body.substr(at, line_length) + '\n';
    }
    tidy += fmt::format("-----END {}-----\n", label);
  }
  return tidy;
}

Status check_is_pem(std::string_view path, std::string_view content) {
  const auto refuse = [&](std::string_view kind, const std::string& command) {
    return fail(ErrorCode::invalid_config, fmt::format("{} is {}, and klog reads only PEM", quote(path), kind),
                fmt::format("convert it with `{}`, and name that file", command));
  };
  const std::string file = shell_word(path);
  const auto from_pkcs12 = [](std::string_view store) {
    return fmt::format("openssl pkcs12 -nodes -in {} -out store.pem", store);
  };
  if (content.starts_with("\xfe\xed\xfe\xed") || content.starts_with("\xce\xce\xce\xce")) {
    return refuse(
        "a JKS store",
        fmt::format("keytool -importkeystore -srckeystore {} -destkeystore store.p12 -deststoretype PKCS12 && {}", file,
                    from_pkcs12("store.p12")));
  }
  if (content.starts_with("\xff\xfe"))
    return refuse("UTF-16 text", fmt::format("iconv -f UTF-16 -t ASCII {} -o store.pem", file));
  // Both are an ASN.1 sequence. That of PKCS #12 starts with its version, 3.
  if (!content.starts_with('\x30') || content.contains("-----BEGIN ")) return {};
  if (content.substr(0, 8).contains("\x02\x01\x03")) return refuse("a PKCS #12 store", from_pkcs12(file));
  return refuse("in DER form", fmt::format("openssl x509 -inform DER -in {} -out store.pem", file));
}

}  // namespace klog
