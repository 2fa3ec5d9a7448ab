#pragma once

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <heed/core/error.hpp>
#include <map>
#include <string>
#include <thread>

namespace heed::test {

/// A loopback port that is ours while the object lives. It refuses connections, unless someone listens on it.
class LoopbackPort {
 public:
  LoopbackPort() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(socket_, generic, size) != 0 || getsockname(socket_, generic, &size) != 0) {
      throw Error("cannot get a loopback port");
    }
    url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  }
  ~LoopbackPort() { ::close(socket_); }
  LoopbackPort(const LoopbackPort&) = delete;
  LoopbackPort& operator=(const LoopbackPort&) = delete;

  int socket() const { return socket_; }
  const std::string& url() const { return url_; }

 private:
  int socket_ = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::string url_;
};

/// Serves files over HTTP.
class LoopbackServer {
 public:
  /// The whole reply for each path.
  using Replies = std::map<std::string, std::string>;

  /// It promises all the bytes, but hangs up after `cut_after` of them.
  static std::string file(std::string_view bytes, std::size_t cut_after = std::string::npos) {
    return fmt::format("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n{}", bytes.size(),
                       bytes.substr(0, cut_after));
  }

  LoopbackServer(const std::string& path, std::string_view bytes, std::size_t cut_after = std::string::npos)
      : LoopbackServer(Replies{{path, file(bytes, cut_after)}}) {}
  explicit LoopbackServer(Replies replies) : replies_(std::move(replies)) {
    if (listen(port_.socket(), 16) != 0) throw Error("cannot listen on {}", url());
    thread_ = std::thread([this] {
      int client = -1;
      while ((client = accept(port_.socket(), nullptr, nullptr)) >= 0) {
        answer(client);
        ::close(client);
      }
    });
  }
  ~LoopbackServer() {
    shutdown(port_.socket(), SHUT_RDWR);  // makes accept fail
    thread_.join();
  }

  const std::string& url() const { return port_.url(); }
  int requests() const { return requests_; }

 private:
  void answer(int client) {
    std::string request;
    for (char byte = 0; !request.ends_with("\r\n\r\n"); request += byte) {
      if (read(client, &byte, 1) != 1) return;
    }
    ++requests_;
    const auto found = replies_.find(request.substr(4, request.find(' ', 4) - 4));  // after "GET "
    const std::string reply = found != replies_.end() ? found->second : "HTTP/1.0 404 Not Found\r\n\r\n";
    send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
  }

  Replies replies_;
  LoopbackPort port_;
  std::atomic<int> requests_ = 0;
  std::thread thread_;
};

}  // namespace heed::test
