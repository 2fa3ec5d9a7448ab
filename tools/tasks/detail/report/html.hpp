#pragma once

#include <string>
#include <string_view>

namespace heed::tasks::detail::html {

/// `text` as text, in an element or a quoted attribute. Control characters and invalid bytes are spelt out.
/// All that comes from a user or a file goes through here.
std::string escaped(std::string_view text);
/// Escaped, and cut with an ellipsis to the width of about `columns` Latin letters.
std::string clipped(std::string_view text, int columns);

/// Escaped, and without its folder.
std::string file_name(std::string_view path);

/// Here and below the arguments are HTML.
std::string section(std::string_view heading, std::string_view explanation, std::string_view body);
std::string document(std::string_view title, std::string_view subtitle, std::string_view body);

}  // namespace heed::tasks::detail::html
