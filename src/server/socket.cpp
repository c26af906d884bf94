#include "server/socket.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace ingot::server {
namespace {

using Addresses = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Addresses addresses_of(const std::string& host, int port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int problem = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
      problem != 0)
    throw invalid(fmt::format("cannot listen on {}: {}", host, gai_strerror(problem)));
  return {found, freeaddrinfo};
}

bool is_ready(int descriptor, short events, Duration timeout) {
  pollfd wanted{descriptor, events};
  return poll(&wanted, 1,
              static_cast<int>(std::clamp<int64_t>(timeout.count() / 1000, 0, 60'000))) > 0;
}

/// The address of a Unix socket. Its path may have only 107 bytes, so it goes through a descriptor
/// of the folder.
class LocalAddress {
 public:
  explicit LocalAddress(const std::filesystem::path& path)
      : folder_(open(std::filesystem::absolute(path).parent_path().c_str(), O_PATH | O_CLOEXEC)) {
    ("/proc/self/fd/" + std::to_string(folder_) + "/" + path.filename().string())
        .copy(address_.sun_path, sizeof(address_.sun_path) - 1);
  }
  LocalAddress(const LocalAddress&) = delete;
  LocalAddress& operator=(const LocalAddress&) = delete;
  ~LocalAddress() { close(folder_); }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }

 private:
  int folder_;
  sockaddr_un address_{AF_UNIX};
};

}  // namespace

Socket::~Socket() {
  SSL_free(tls_);
  close(descriptor_);
}

void Socket::await(int result, bool writes, const Stopwatch& watch, Duration limit) const {
  const int reason = tls_ ? SSL_get_error(tls_, result)
                     : result < 0 && (errno == EAGAIN || errno == EINTR)
                         ? (writes ? SSL_ERROR_WANT_WRITE : SSL_ERROR_WANT_READ)
                         : SSL_ERROR_SYSCALL;
  const Duration left = limit - Duration(static_cast<int64_t>(watch.milliseconds() * 1000));
  if ((reason != SSL_ERROR_WANT_READ && reason != SSL_ERROR_WANT_WRITE) || left <= Duration::zero())
    throw Disconnected();
  is_ready(descriptor_, reason == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, left);
}

void Socket::start_tls(SSL_CTX* context, Duration limit) {
  tls_ = SSL_new(context);
  SSL_set_fd(tls_, descriptor_);
  const Stopwatch watch;
  for (int result = 0; (result = SSL_accept(tls_)) != 1;) await(result, false, watch, limit);
}

bool Socket::is_readable(Duration timeout) const {
  return (tls_ && SSL_has_pending(tls_) != 0) || is_ready(descriptor_, POLLIN, timeout);
}

std::string Socket::peer() const {
  sockaddr_storage address{};
  socklen_t length = sizeof(address);
  std::array<char, NI_MAXHOST> name{};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (getpeername(descriptor_, generic, &length) == 0)
    getnameinfo(generic, length, name.data(), name.size(), nullptr, 0, NI_NUMERICHOST);
  return name.data();
}

bool Socket::has_hung_up() const { return is_ready(descriptor_, POLLRDHUP, {}); }

// The buffer grows as bytes arrive, so a peer cannot waste memory by announcing a large size.
std::string Socket::read(size_t size, Duration limit) {
  constexpr size_t kStep = 65536;
  const Stopwatch watch;
  std::string bytes;
  for (size_t done = 0; done < size;) {
    bytes.resize(std::min(size, done + kStep));
    const int result =
        tls_ ? SSL_read(tls_, &bytes[done], static_cast<int>(bytes.size() - done))
             : static_cast<int>(recv(descriptor_, &bytes[done], bytes.size() - done, 0));
    result > 0 ? static_cast<void>(done += static_cast<size_t>(result))
               : await(result, false, watch, limit);
  }
  return bytes;
}

void Socket::write(std::string_view bytes, Duration limit) {
  for (const Stopwatch watch; !bytes.empty();) {
    const int length = static_cast<int>(std::min<size_t>(bytes.size(), 1 << 20));
    const int result = tls_ ? SSL_write(tls_, bytes.data(), length)
                            : static_cast<int>(send(descriptor_, bytes.data(),
                                                    static_cast<size_t>(length), MSG_NOSIGNAL));
    result > 0 ? bytes.remove_prefix(static_cast<size_t>(result))
               : await(result, true, watch, limit);
  }
}

void Socket::shut() const { shutdown(descriptor_, SHUT_RDWR); }

Listener::Listener(const std::string& host, int port) {
  const Addresses address = addresses_of(host, port);
  descriptor_ = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const int on = 1;
  setsockopt(descriptor_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  if (bind(descriptor_, address->ai_addr, address->ai_addrlen) == 0 &&
      listen(descriptor_, SOMAXCONN) == 0)
    return;
  const std::string cause = std::strerror(errno);
  close(descriptor_);
  throw invalid(fmt::format("cannot listen on {}:{}: {}", host, port, cause),
                "Choose another with --port.");
}

// Nobody can connect before `listen`, and by then the permissions admit only the owner.
Listener::Listener(const std::string& path)
    : descriptor_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)), path_(path) {
  if (std::filesystem::is_socket(path)) unlink(path.c_str());
  if (bind(descriptor_, LocalAddress(path).get(), sizeof(sockaddr_un)) == 0 &&
      chmod(path.c_str(), S_IRUSR | S_IWUSR) == 0 && listen(descriptor_, SOMAXCONN) == 0)
    return;
  const std::string cause = std::strerror(errno);
  close(descriptor_);
  throw invalid(fmt::format("cannot make the socket {}: {}", path, cause));
}

Listener::~Listener() {
  close(descriptor_);
  if (!path_.empty()) unlink(path_.c_str());
}

int Listener::port() const {
  sockaddr_in6 address{};
  socklen_t length = sizeof(address);
  getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &length);
  return ntohs(address.sin6_port);
}

std::unique_ptr<Socket> Listener::accept(Duration timeout) const {
  const int client = is_ready(descriptor_, POLLIN, timeout)
                         ? accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)
                         : -1;
  if (client < 0) return nullptr;
  const int on = 1;
  setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  setsockopt(client, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
  return std::make_unique<Socket>(client);
}

std::unique_ptr<Socket> connect_locally(const std::string& path) {
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  auto made = std::make_unique<Socket>(descriptor);
  return connect(descriptor, LocalAddress(path).get(), sizeof(sockaddr_un)) == 0 ? std::move(made)
                                                                                 : nullptr;
}

bool is_loopback(const std::string& host) {
  const Addresses addresses = addresses_of(host, 0);
  for (const addrinfo* address = addresses.get(); address; address = address->ai_next) {
    const bool is_local =
        address->ai_family == AF_INET
            ? ntohl(reinterpret_cast<const sockaddr_in*>(address->ai_addr)->sin_addr.s_addr) >>
                      24 ==
                  127
            : IN6_IS_ADDR_LOOPBACK(
                  &reinterpret_cast<const sockaddr_in6*>(address->ai_addr)->sin6_addr);
    if (!is_local) return false;
  }
  return true;
}

}  // namespace ingot::server
