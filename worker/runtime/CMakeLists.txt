emfold_proto_library(emfold_commands
  ROOT ${PROJECT_SOURCE_DIR}
  PROTOS worker/runtime/commands.proto
  USES emfold_data_messages)

emfold_library(emfold_runtime
  SOURCES answer.cc cluster.cc concatenate.cc grouping.cc load.cc model_passes.cc model_session.cc
          mover.cc pass.cc profile_pass.cc round.cc score_table.cc settle.cc subset.cc worker.cc
  USES emfold_commands emfold_comm emfold_model)
