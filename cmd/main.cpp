#include <fmt/format.h>

int main() { fmt::print("klog {}\n", KLOG_VERSION); }
