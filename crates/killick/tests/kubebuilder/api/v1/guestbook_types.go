// Package v1 has the version that is stored.
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var GroupVersion = schema.GroupVersion{Group: "webapp.example.com", Version: "v1"}

type Guestbook struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              GuestbookSpec `json:"spec"`
}

type GuestbookSpec struct {
	Pages int `json:"pages"`
}

func (book *Guestbook) DeepCopyObject() runtime.Object {
	return &Guestbook{TypeMeta: book.TypeMeta, ObjectMeta: *book.ObjectMeta.DeepCopy(), Spec: book.Spec}
}

func (*Guestbook) Hub() {}
