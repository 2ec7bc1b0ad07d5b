// The C interface of scorer.so, through which Python scores rows in its own process. It wraps a
// LocalScorer. client/python/emfold/_native.py declares the same types and functions for ctypes.
//
// Threads may share a model, and a forked child may use its parent's. A call belongs to one thread.
#ifndef EMFOLD_WORKER_SCORING_MODULE_SCORER_H_
#define EMFOLD_WORKER_SCORING_MODULE_SCORER_H_

#include <cstdint>

extern "C" {

struct EmfoldModel;
struct EmfoldCall;

struct EmfoldBytes {
  const char* data;
  int64_t size;
};

// Neighbouring columns of floating-point cells. If `cells` is null, they are in the batches.
struct EmfoldMatrix {
  const char* cells;
  int64_t columns;
  // All in bytes. A cell has 4 or 8.
  int64_t cell_size;
  int64_t row_stride;
  int64_t column_stride;
};

struct EmfoldRequest {
  // A v1.ScoreRowsRequest, whose table has the names of the columns and no cells.
  EmfoldBytes outline;
  // The name of the column of weights, if there is one.
  EmfoldBytes weights;
  int64_t rows;
  // They cover the outline's columns, in order.
  const EmfoldMatrix* matrices;
  int64_t matrix_count;
  // Each is a v1.Table, as in an upload.
  const EmfoldBytes* batches;
  int64_t batch_count;
  int64_t max_threads;
};

// Every function that takes a call fills this in. The bytes last until the next such function.
struct EmfoldReply {
  // A gRPC status code. Unless it is 0, `message` is the error's text, and the call can only close.
  int64_t code;
  EmfoldBytes message;
  // How many results the rows have, and how many posteriors each result has.
  int64_t results;
  int64_t components;
};

// Changes whenever this file does, since Python may find the library of another release.
int64_t emfold_interface_version();

// Compiles a model.json. Each call reports any error in it. Returns null if memory runs out.
EmfoldModel* emfold_open_model(const char* text, int64_t size);
void emfold_close_model(EmfoldModel* model);

// Reads and checks the rows. The matrices' cells must last until the call closes. Returns null if
// memory runs out.
EmfoldCall* emfold_open_call(const EmfoldModel* model, const EmfoldRequest* request,
                             EmfoldReply* reply);
void emfold_close_call(EmfoldCall* call);

// Replies with a v1.ScoreResult, which has the log-likelihood and the warnings.
void emfold_score_total(EmfoldCall* call, EmfoldReply* reply);

// Fills each array that is not null with that field of v1.ScoredRows. If all are null, it keeps the
// whole results for emfold_read_rows. Replies with a v1.ScoreRowsResponse that has no rows.
void emfold_score_rows(EmfoldCall* call, double* log_density, int64_t* component,
                       double* posteriors, EmfoldReply* reply);

// Replies with a v1.ScoredRows of the kept results from `begin` up to `end`.
void emfold_read_rows(EmfoldCall* call, int64_t begin, int64_t end, EmfoldReply* reply);

}  // extern "C"

#endif  // EMFOLD_WORKER_SCORING_MODULE_SCORER_H_
