// `launcher ORDERS OUTCOMES`. Only twinptx starts it: see orders.h.
#include <cstdio>

#include "launches/launcher.h"
#include "support/files.h"

int main(int count, char** words) {
  using namespace twinptx;
  try {
    if (count != 3) {
      std::fputs("this program is a part of twinptx, which starts it\n", stderr);
      return 2;
    }
    const auto orders = launches::parse_orders(read_file(words[1]));
    write_file(words[2], launches::outcomes_text(launches::carry_out(orders)));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
