emfold_library(emfold_jobs
  SOURCES fit_task.cc intake.cc lifecycle.cc models.cc scheduler.cc score_task.cc update_task.cc upload.cc
  USES emfold_fit emfold_store
  PRIVATE spdlog::spdlog)
