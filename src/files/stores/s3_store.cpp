#include <curl/curl.h>

#include <pugixml.hpp>
#include <random>
#include <thread>

#include "base/ranges.h"
#include "files/inference/values.h"
#include "files/stores/aws_settings.h"
#include "files/stores/names.h"
#include "files/stores/store.h"

namespace ingot::files {
namespace {

constexpr int kAttempts = 5;
/// With the backoff, these attempts take about half a minute.
constexpr int kAttemptsWhenThrottled = 10;
constexpr int kRedirects = 5;
constexpr const char* kEmptyPayload =
    "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

constexpr const char* kUnsignedPayload = "x-amz-content-sha256: UNSIGNED-PAYLOAD";

std::string url_escaped(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

// Form decoding: S3 writes a blank as a plus sign.
std::string url_unescaped(const std::string& text) {
  int length = 0;
  const std::unique_ptr<char, void (*)(void*)> plain(
      curl_easy_unescape(nullptr, replace_all(text, "+", " ").c_str(), 0, &length), curl_free);
  return {plain.get(), static_cast<size_t>(length)};
}

Time listed_time(const char* text) {
  std::tm parts{};
  return strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) ? from_micros(timegm(&parts) * 1'000'000)
                                                     : Time();
}

const char* remedy_for(long status, const std::string& code) {
  if (code == "InvalidObjectState") return "The file is archived; restore it in S3 first.";
  if (status == 503 || status == 429) return "The server is busy; try again later.";
  if (code == "RequestTimeTooSkewed") return "Set this machine's clock.";
  if (is_one_of(code, "ExpiredToken InvalidToken")) return "Renew AWS_SESSION_TOKEN and its keys.";
  if (status == 412 || code == "NoSuchKey") return "The file changed while it was read; try again.";
  return status == 403 ? "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the profile in "
                         "~/.aws, and their permissions."
                       : "Check the bucket's name, AWS_REGION and the endpoint.";
}

struct Response {
  CURLcode transfer = CURLE_OK;
  long status = 0;
  /// Where the bucket is, if the server says so.
  std::string region;
  /// Where a redirect points.
  std::string location;
  BytesPtr body;

  bool is_redirect() const { return transfer == CURLE_OK && (status == 307 || status == 308); }
  int attempts() const {
    return status == 503 || status == 429 ? kAttemptsWhenThrottled : kAttempts;
  }
  bool is_success() const { return transfer == CURLE_OK && status / 100 == 2; }

  /// Empty if the body is not well formed.
  pugi::xml_document xml() const {
    pugi::xml_document document;
    if (!document.load_buffer(body->view().data(), body->view().size())) document.reset();
    return document;
  }

  std::string error_code() const { return xml().child("Error").child_value("Code"); }

  bool is_retriable() const {
    return transfer != CURLE_OK || (status >= 500 && status != 501) || status == 429 ||
           status == 408 || is_redirect() || (status == 400 && error_code() == "RequestTimeout");
  }
};

// Never follows a redirect from HTTPS to HTTP, which would expose the credentials.
bool may_follow(const std::string& from, const std::string& to) {
  return to.starts_with("https://") || (to.starts_with("http://") && from.starts_with("http://"));
}

// Consoles and Hadoop mark a folder with an empty object of its name, with or without the slash.
std::vector<Listed> without_folder_markers(const std::vector<Listed>& sorted) {
  return filtered(sorted, [&](const Listed& object) {
    if (object.name.ends_with('/')) return false;
    if (object.size > 0) return true;
    const auto next = std::ranges::lower_bound(sorted, object.name + "/", {}, &Listed::name);
    return next == sorted.end() || !next->name.starts_with(object.name + "/");
  });
}

struct Download {
  Spool spool;
  std::optional<Error> failure;
};

class S3Store final : public Store {
 public:
  S3Store(std::string bucket, AwsSettings settings, std::function<bool()> is_cancelled)
      : bucket_(std::move(bucket)),
        settings_(std::move(settings)),
        is_cancelled_(std::move(is_cancelled)) {}

  std::vector<Listed> list(const std::string& prefix) override {
    std::vector<Listed> found;
    std::string token;
    do {
      const pugi::xml_document page = page_of(prefix, token);
      const pugi::xml_node listing = page.child("ListBucketResult");
      // Some servers ignore the request to encode the names.
      const bool is_encoded = same_name(listing.child_value("EncodingType"), "url");
      for (const auto object : listing.children("Contents")) {
        const std::string key = object.child_value("Key");
        found.push_back({name_as_text(is_encoded ? url_unescaped(key) : key),
                         object.child("Size").text().as_llong(),
                         listed_time(object.child_value("LastModified")),
                         object.child_value("ETag")});
      }
      const bool has_more = listing.child("IsTruncated").text().as_bool();
      token = has_more ? listing.child_value("NextContinuationToken") : "";
      if (has_more && token.empty())
        throw invalid(fmt::format("the server of s3://{} lists only some of the files", bucket_),
                      "It must support ListObjectsV2, with its continuation tokens.");
    } while (!token.empty());
    std::ranges::sort(found, {}, &Listed::name);
    return without_folder_markers(found);
  }

  // An object appears whole or not at all, and a request names the version that was listed.
  std::vector<Listed> complete_files(std::vector<Listed> files, Duration /*quiet*/) override {
    return files;
  }
  bool is_unchanged(const Listed& /*file*/) override { return true; }
  std::string local_path(const Listed& /*file*/) const override { return ""; }

  BytesPtr fetch(const Listed& file) override {
    const Response response = request("GET", path_of(file), file.stamp);
    if (!response.is_success()) throw refusal(response);
    if (std::ssize(response.body->view()) != file.size) throw invalid("the download was cut short");
    return response.body;
  }

  // Not every server honours If-Match on a DELETE: some ignore it, and some refuse it.
  bool remove(const Listed& file) override {
    const std::vector<Listed> now = list(file.name);
    if (now.empty() || now[0].name != file.name) return true;
    if (now[0].stamp != file.stamp) return false;
    Response response = request("DELETE", path_of(file), file.stamp);
    if (response.status == 400 || response.status == 501)
      response = request("DELETE", path_of(file), "");
    if (response.status == 412) return false;
    if (!response.is_success() && response.error_code() != "NoSuchKey") throw refusal(response);
    return true;
  }

  /// Consumes the store, since curl keeps the body for later requests.
  void put(const std::string& name, std::string_view bytes) && {
    upload_ = bytes;
    const Response response = request("PUT", path_of({name}), "");
    if (!response.is_success()) throw refusal(response);
  }

 private:
  static std::string path_of(const Listed& file) {
    return "/" + join(mapped(split(name_as_bytes(file.name), '/'), url_escaped), "/");
  }

  // Exponential backoff, with jitter so that clients that failed together do not retry together.
  void pause_after(int attempt) const {
    constexpr int kLongestMillis = 10'000;
    constexpr int kStepMillis = 20;
    const int most = std::min(kLongestMillis, 100 << attempt);
    std::random_device chance;
    for (int left = std::uniform_int_distribution(most / 2, most)(chance); left > 0;
         left -= kStepMillis) {
      if (is_cancelled_()) throw Error(ErrorKind::Cancelled, "cancelled");
      std::this_thread::sleep_for(std::chrono::milliseconds(std::min(left, kStepMillis)));
    }
  }

  // S3 sends the status before it has the listing, so a 200 can still hold an error or break off.
  pugi::xml_document page_of(const std::string& prefix, const std::string& token) {
    // The signature needs the parameters in this order.
    const std::string path =
        "/?" + (token.empty() ? "" : "continuation-token=" + url_escaped(token) + "&") +
        "encoding-type=url&list-type=2&prefix=" + url_escaped(name_as_bytes(prefix));
    for (int attempt = 1;; ++attempt) {
      const Response response = request("GET", path, "");
      if (!response.is_success()) throw refusal(response);
      pugi::xml_document page = response.xml();
      if (page.child("ListBucketResult")) return page;
      if (attempt == kAttempts)
        throw page.child("Error")
            ? refusal(response)
            : invalid(fmt::format("the server of s3://{} does not answer as S3 does", bucket_),
                      "Check the endpoint.");
      pause_after(attempt);
    }
  }

  /// Sends a request with retries. Returns the first final response, or else the last attempt's.
  Response request(const char* method, const std::string& path, const std::string& etag) {
    for (int attempt = 1;; ++attempt) {
      Response response = send_and_follow(method, path, etag);
      if (response.is_success() || attempt >= response.attempts()) return response;
      if (names_other_region(response)) {
        settings_.region = response.region;
      } else if (response.is_retriable()) {
        pause_after(attempt);
      } else {
        return response;
      }
    }
  }

  bool names_other_region(const Response& response) const {
    return is_host_label(response.region) && response.region != settings_.region;
  }

  // A redirect holds for one request, which is signed again for its new address.
  Response send_and_follow(const char* method, const std::string& path, const std::string& etag) {
    std::string url = settings_.url_of(bucket_) + path;
    for (int redirects = 0;; ++redirects) {
      Response response = send(method, url, etag);
      if (!response.is_redirect() || names_other_region(response) || redirects == kRedirects ||
          !may_follow(url, response.location))
        return response;
      url = response.location;
    }
  }

  static size_t receive(char* data, size_t /*one*/, size_t size, void* into) {
    auto& download = *static_cast<Download*>(into);
    try {
      download.spool.write({data, size});
    } catch (const Error& error) {
      download.failure = error;
    }
    return download.failure ? 0 : size;
  }

  static size_t note_region(char* header, size_t /*one*/, size_t size, void* into) {
    constexpr std::string_view kName = "x-amz-bucket-region:";
    const std::string_view line(header, size);
    if (same_name(line.substr(0, kName.size()), kName))
      *static_cast<std::string*>(into) = trim(line.substr(kName.size()));
    return size;
  }

  static int progress(void* store, curl_off_t /*total*/, curl_off_t /*done*/,
                      curl_off_t /*to_send*/, curl_off_t /*sent*/) {
    return static_cast<S3Store*>(store)->is_cancelled_() ? 1 : 0;
  }

  Response send(const char* method, const std::string& url, const std::string& etag) {
    Response response;
    Download download;
    const AwsKeys keys = settings_.keys([this] {
      if (is_cancelled_()) throw Error(ErrorKind::Cancelled, "cancelled");
    });
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        curl_slist_append(nullptr, upload_.empty() ? kEmptyPayload : kUnsignedPayload),
        curl_slist_free_all);
    if (!etag.empty()) curl_slist_append(headers.get(), ("If-Match: " + etag).c_str());
    if (!keys.token.empty())
      curl_slist_append(headers.get(), ("x-amz-security-token: " + keys.token).c_str());
    const auto set = [&](CURLoption option, auto value) {
      curl_easy_setopt(curl_.get(), option, value);
    };
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_CUSTOMREQUEST, method);
    if (!upload_.empty()) {
      curl_slist_append(headers.get(), "Content-Type: application/octet-stream");
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(upload_.size()));
      set(CURLOPT_POSTFIELDS, upload_.data());
    }
    set(CURLOPT_HTTPHEADER, headers.get());
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 10L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 30L);
    set(CURLOPT_WRITEFUNCTION, receive);
    set(CURLOPT_WRITEDATA, &download);
    set(CURLOPT_HEADERFUNCTION, note_region);
    set(CURLOPT_HEADERDATA, &response.region);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, progress);
    set(CURLOPT_XFERINFODATA, this);
    if (!settings_.ca_bundle.empty()) set(CURLOPT_CAINFO, settings_.ca_bundle.c_str());
    if (!keys.key_id.empty()) {
      set(CURLOPT_AWS_SIGV4, ("aws:amz:" + settings_.region + ":s3").c_str());
      set(CURLOPT_USERNAME, keys.key_id.c_str());
      set(CURLOPT_PASSWORD, keys.secret.c_str());
    }
    response.transfer = curl_easy_perform(curl_.get());
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &response.status);
    const char* location = nullptr;
    curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_URL, &location);
    if (location) response.location = location;
    if (is_cancelled_()) throw Error(ErrorKind::Cancelled, "cancelled");
    if (download.failure) throw Error(*download.failure);
    response.body = download.spool.finish();
    return response;
  }

  // Only the error's code is shown, because the rest of the response can contain the access key.
  Error refusal(const Response& response) const {
    const std::string bucket = "s3://" + bucket_;
    if (response.transfer != CURLE_OK)
      return invalid(
          fmt::format("cannot reach {}: {}", bucket, curl_easy_strerror(response.transfer)),
          "Check the network and the endpoint, and try again.");
    const std::string code = response.error_code();
    return invalid(fmt::format("{} answered {} {}", bucket, response.status, code),
                   remedy_for(response.status, code));
  }

  std::string bucket_;
  AwsSettings settings_;
  std::function<bool()> is_cancelled_;
  std::string_view upload_;
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

void upload(const std::string& file, const std::string& url) {
  const std::string path = url.substr(url.find("://") + 3);
  const size_t slash = path.find('/');
  S3Store(path.substr(0, slash), AwsSettings::read(), [] {
    return false;
  }).put(name_as_text(path.substr(slash + 1)), read_bytes(file)->view());
}

std::unique_ptr<Store> s3_store(std::string bucket, const std::string& endpoint, Provider provider,
                                std::function<bool()> is_cancelled) {
  AwsSettings settings = AwsSettings::read();
  if (!endpoint.empty()) settings.endpoint = endpoint;
  if (provider == Provider::Other && settings.endpoint.empty())
    throw invalid(
        fmt::format("the bucket {} is read through its S3 interface, whose address is not known",
                    bucket),
        "Name it with ENDPOINT or AWS_ENDPOINT_URL.");
  return std::make_unique<S3Store>(std::move(bucket), std::move(settings), std::move(is_cancelled));
}

}  // namespace ingot::files
