#include "worker/comm/collectives.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "worker/base/raw_bytes.h"

namespace emfold {
namespace {

int PowerOfTwoCovering(int ranks) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(ranks)));
}

// A rank's subtree holds the ranks [rank, rank + span). Its parent is rank - span.
int SpanOf(const Transport& transport) {
  const auto rank = static_cast<unsigned>(transport.rank());
  return rank == 0 ? PowerOfTwoCovering(transport.ranks()) : 1 << std::countr_zero(rank);
}

int ParentOf(const Transport& transport) { return transport.rank() - SpanOf(transport); }

// A piece takes a few times as long to send as the network's latency.
constexpr size_t kPieceBytes = size_t{256} << 10U;
// With fewer ranks, the root of a binomial tree sends no more than that of a binary one.
constexpr int kLeastRanksToPipeline = 5;

// The last byte of what goes down the binomial tree says what the rest is.
constexpr char kWhole = 0;
constexpr char kSizeOnly = 1;

void SendDown(Transport& transport, std::string& message) {
  const int rank = transport.rank();
  if (rank != 0) message = transport.Receive(ParentOf(transport));
  for (int step = SpanOf(transport) / 2; step > 0; step /= 2) {
    if (rank + step < transport.ranks()) transport.Send(rank + step, message);
  }
}

// The message has its full size on every rank. A rank receives the next piece while it sends one.
void Pipeline(Transport& transport, std::string& message) {
  const int rank = transport.rank();
  for (size_t first = 0; first < message.size(); first += kPieceBytes) {
    if (rank != 0) transport.Receive((rank - 1) / 2).copy(&message[first], kPieceBytes);
    transport.Flush();
    for (const int child : {(2 * rank) + 1, (2 * rank) + 2}) {
      if (child < transport.ranks())
        transport.Post(child, absl::string_view(message).substr(first, kPieceBytes));
    }
  }
  transport.Flush();
}

}  // namespace

void Broadcast(Transport& transport, std::string& message) {
  if (transport.ranks() < kLeastRanksToPipeline) {
    SendDown(transport, message);
    return;
  }
  const bool is_root = transport.rank() == 0;
  std::string head;
  if (is_root && message.size() > 2 * kPieceBytes) {
    AppendRaw(message.size(), head);
    head += kSizeOnly;
  } else if (is_root) {
    head = message + kWhole;
  }
  SendDown(transport, head);
  const bool is_whole = head.back() == kWhole;
  head.pop_back();
  if (is_whole) {
    message = std::move(head);
    return;
  }
  message.resize(FromRawBytes<size_t>(head)[0]);
  Pipeline(transport, message);
}

void Reduce(Transport& transport, absl::FunctionRef<void(int child, const std::string&)> fold,
            absl::FunctionRef<std::string()> result) {
  const int rank = transport.rank();
  const int span = SpanOf(transport);
  for (int step = 1; step < span && rank + step < transport.ranks(); step *= 2) {
    fold(rank + step, transport.Receive(rank + step));
  }
  if (rank != 0) transport.Send(ParentOf(transport), result());
}

void Exchange(Transport& transport, absl::FunctionRef<std::string(int to)> outgoing,
              absl::FunctionRef<void(int from, const std::string&)> incoming,
              absl::FunctionRef<bool(int rank)> is_partner) {
  transport.BeforeExchange();
  const int rank = transport.rank();
  incoming(rank, outgoing(rank));
  // Each step pairs the ranks off, and every rank takes its steps in order, so none waits for ever.
  std::vector<int> partners;
  for (int step = 1; step < PowerOfTwoCovering(transport.ranks()); ++step) {
    if ((rank ^ step) < transport.ranks() && is_partner(rank ^ step))
      partners.push_back(rank ^ step);
  }
  std::array<std::string, kPartnersAtOnce> messages;
  for (size_t first = 0; first < partners.size(); first += kPartnersAtOnce) {
    const auto batch =
        std::span(partners).subspan(first, std::min(messages.size(), partners.size() - first));
    for (size_t i = 0; i < batch.size(); ++i)
      transport.Post(batch[i], messages[i] = outgoing(batch[i]));
    for (const int partner : batch) incoming(partner, transport.Receive(partner));
    transport.Flush();
  }
}

}  // namespace emfold
