#include "server/metrics/metrics.h"

#include <algorithm>
#include <array>
#include <exception>
#include <list>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "prometheus/counter.h"
#include "prometheus/exposer.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "proto/support/job_state.h"

namespace emfold {
namespace {

using prometheus::Counter;
using prometheus::Gauge;
using prometheus::Histogram;
using prometheus::Registry;

constexpr size_t kFitsKept = 32;

prometheus::Family<Gauge>& Gauges(Registry& registry, const char* name, const char* help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
}

prometheus::Family<Counter>& Counters(Registry& registry, const char* name, const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

Histogram* Phase(Registry& registry, const char* phase) {
  const Histogram::BucketBoundaries seconds = {1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03,
                                               0.1,  0.3,  1,    3,    10,   30,   100};
  return &prometheus::BuildHistogram()
              .Name("emfold_round_duration_seconds")
              .Help("Time that rank 0 spends in each phase of a round.")
              .Register(registry)
              .Add({{"phase", phase}}, seconds);
}

void RaiseTo(int64_t total, Counter& counter) {
  counter.Increment(static_cast<double>(total) - counter.Value());
}

class RankSeries {
 public:
  RankSeries(Registry& registry, const prometheus::Labels& rank)
      : accumulate_seconds_(Counters(registry, "emfold_rank_accumulate_seconds_total",
                                     "Time spent on the rank's own rows in rounds.")
                                .Add(rank)),
        messages_folded_(Gauges(registry, "emfold_rank_reduce_messages",
                                "Messages that the rank folded in the last round.")
                             .Add(rank)),
        resident_rows_(
            Gauges(registry, "emfold_rank_resident_rows", "Rows that the rank holds.").Add(rank)),
        resident_bytes_(Gauges(registry, "emfold_rank_resident_bytes",
                               "Size of the rank's encoded and derived columns.")
                            .Add(rank)),
        sent_bytes_(Counters(registry, "emfold_rank_sent_bytes_total",
                             "Everything that the rank has sent to other ranks.")
                        .Add(rank)),
        parsed_bytes_(Counters(registry, "emfold_rank_parsed_bytes_total",
                               "Text that the rank has parsed during loads.")
                          .Add(rank)),
        moved_bytes_(Counters(registry, "emfold_rank_moved_bytes_total",
                              "Encoded rows that the rank has sent to their owners during loads.")
                         .Add(rank)) {}

  void Observe(const RankReport& report, bool is_round) {
    if (is_round) {
      accumulate_seconds_.Increment(report.seconds());
      messages_folded_.Set(report.messages_folded());
    }
    resident_rows_.Set(static_cast<double>(report.resident_rows()));
    resident_bytes_.Set(static_cast<double>(report.resident_bytes()));
    RaiseTo(report.sent_bytes(), sent_bytes_);
    RaiseTo(report.parsed_bytes(), parsed_bytes_);
    RaiseTo(report.moved_bytes(), moved_bytes_);
  }

 private:
  Counter& accumulate_seconds_;
  Gauge& messages_folded_;
  Gauge& resident_rows_;
  Gauge& resident_bytes_;
  Counter& sent_bytes_;
  Counter& parsed_bytes_;
  Counter& moved_bytes_;
};

// The label is `job_id` because Prometheus keeps `job` for the name of the scrape.
class FitSeries {
 public:
  explicit FitSeries(Registry& registry)
      : families_{
            &Gauges(registry, "emfold_fit_iteration", "M-steps taken by a fit's best start."),
            &Gauges(registry, "emfold_fit_log_likelihood", "Log-likelihood of a fit's best start."),
            &Gauges(registry, "emfold_fit_gain",
                    "Last gain per weighted row of a fit's best start.")} {}

  void Report(const std::string& job, const v1::FitProgress& progress) {
    const absl::MutexLock lock(&mutex_);
    const Fit& fit = MoveToFront(job);
    fit.gauges[0]->Set(progress.iteration());
    fit.gauges[1]->Set(progress.log_likelihood());
    fit.gauges[2]->Set(progress.gain());
  }

 private:
  static constexpr size_t kGauges = 3;

  struct Fit {
    std::string job;
    std::array<Gauge*, kGauges> gauges;
  };

  const Fit& MoveToFront(const std::string& job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (const auto found = std::ranges::find(fits_, job, &Fit::job); found != fits_.end()) {
      fits_.splice(fits_.begin(), fits_, found);
      return fits_.front();
    }
    if (fits_.size() == kFitsKept) {
      for (size_t i = 0; i < kGauges; ++i) families_[i]->Remove(fits_.back().gauges[i]);
      fits_.pop_back();
    }
    Fit& fit = fits_.emplace_front(Fit{.job = job});
    for (size_t i = 0; i < kGauges; ++i) fit.gauges[i] = &families_[i]->Add({{"job_id", job}});
    return fit;
  }

  std::array<prometheus::Family<Gauge>*, kGauges> families_;
  absl::Mutex mutex_;
  std::list<Fit> fits_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

struct Metrics::Series {
  std::shared_ptr<Registry> registry = std::make_shared<Registry>();
  Histogram* broadcast = Phase(*registry, "broadcast");
  Histogram* accumulate = Phase(*registry, "accumulate");
  Histogram* reduce = Phase(*registry, "reduce");
  Histogram* m_step = Phase(*registry, "m_step");
  prometheus::Family<Gauge>& jobs = Gauges(*registry, "emfold_jobs", "Jobs in each state.");
  prometheus::Family<Counter>& rpcs =
      Counters(*registry, "emfold_rpcs_total", "Finished calls, by method and gRPC status code.");
  FitSeries fits{*registry};
  std::vector<RankSeries> ranks;
  std::unique_ptr<prometheus::Exposer> exposer;

  Gauge& JobsIn(v1::JobState state) { return jobs.Add({{"state", NameOf(state)}}); }
  Counter& Rpcs(const std::string& method, absl::StatusCode code) {
    return rpcs.Add({{"method", method}, {"code", absl::StatusCodeToString(code)}});
  }
};

Metrics::Metrics(int ranks) : series_(std::make_unique<Series>()) {
  for (int rank = 0; rank < ranks; ++rank) {
    series_->ranks.emplace_back(*series_->registry,
                                prometheus::Labels{{"rank", absl::StrCat(rank)}});
  }
  for (int state = v1::JOB_STATE_QUEUED; state <= v1::JobState_MAX; ++state) {
    series_->JobsIn(static_cast<v1::JobState>(state));
  }
}

Metrics::~Metrics() = default;

absl::StatusOr<int> Metrics::Serve(const std::string& address) {
  try {
    series_->exposer = std::make_unique<prometheus::Exposer>(address);
  } catch (const std::exception&) {
    return absl::UnavailableError(absl::StrCat(
        "cannot serve metrics on ", address,
        ": the port is in use, or the address is not this machine's; choose another with "
        "--metrics-listen"));
  }
  series_->exposer->RegisterCollectable(series_->registry);
  return series_->exposer->GetListeningPorts().front();
}

void Metrics::DeclareRpc(const std::string& method) {
  series_->Rpcs(method, absl::StatusCode::kOk);
}

void Metrics::CountRpc(const std::string& method, absl::StatusCode code) {
  series_->Rpcs(method, code).Increment();
}

void Metrics::ObserveCommand(const CommandReport& report) {
  if (report.is_round) {
    series_->broadcast->Observe(report.broadcast_seconds);
    series_->accumulate->Observe(report.accumulate_seconds);
    series_->reduce->Observe(report.reduce_seconds);
  }
  for (int rank = 0; rank < report.ranks.size(); ++rank) {
    series_->ranks[rank].Observe(report.ranks[rank], report.is_round);
  }
}

void Metrics::ObserveMStep(double seconds) { series_->m_step->Observe(seconds); }

void Metrics::MoveJob(v1::JobState from, v1::JobState to) {
  if (from != v1::JOB_STATE_UNSPECIFIED) series_->JobsIn(from).Decrement();
  if (to != v1::JOB_STATE_UNSPECIFIED) series_->JobsIn(to).Increment();
}

void Metrics::ReportFit(const std::string& job, const v1::FitProgress& progress) {
  series_->fits.Report(job, progress);
}

}  // namespace emfold
