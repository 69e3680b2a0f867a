from azure.identity import WorkloadIdentityCredential

print(WorkloadIdentityCredential().get_token("https://storage.example.com/.default").token)
